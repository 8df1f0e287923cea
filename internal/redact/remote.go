package redact

import (
	"net/url"
	"regexp"
	"strings"
)

var upToLastAt = regexp.MustCompile(`(?s)://.*@`)

// WithoutCredentials returns a git remote that is fit to show.
func WithoutCredentials(remote string) string {
	u, err := url.Parse(remote)
	switch {
	case err != nil: // as when a password's slash or percent sign is not escaped
		return upToLastAt.ReplaceAllLiteralString(remote, "://")
	case u.User == nil:
		return remote
	case strings.HasPrefix(u.Scheme, "http"): // the name may be a token
		u.User = nil
	default:
		u.User = url.User(u.User.Username())
	}
	return u.String()
}
