package git

import (
	"encoding/base64"
	"os"
	"strings"

	"github.com/reprise-bot/reprise/internal/network"
)

// WithToken has git reach the repository at address with an installation's token, if any, through
// the operator's proxy and certificates. The replacer takes the token out of what git prints.
func (r Repo) WithToken(address, token string) (Repo, *strings.Replacer) {
	r = r.WithEnv(network.GitEnv(os.Environ())...)
	if token == "" {
		return r, strings.NewReplacer()
	}
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	// The header is for this address alone: LFS talks to others, and a redirect would carry it along.
	r = r.WithConfig("http."+address+".extraHeader", "Authorization: Basic "+basic).WithConfig("http.followRedirects", "false")
	return r, strings.NewReplacer(basic, "***", token, "***")
}
