package redact

import (
	"net/url"
	"strings"
)

// WithoutCredentials returns a git remote that is fit to show.
func WithoutCredentials(remote string) string {
	u, err := url.Parse(remote)
	if err != nil || u.User == nil || !strings.HasPrefix(u.Scheme, "http") {
		return remote
	}
	u.User = nil
	return u.String()
}
