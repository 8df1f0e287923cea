package redact

import (
	"net/url"
	"regexp"
)

var secretName = regexp.MustCompile(`(?i)(key|token|secret|password|passwd|credentials?|headers)([_.-]|$)|(^|_)(auth|pass|pat)$`)

// IsSecretName reports whether a variable or setting is named like a credential.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// URLPassword returns the password in a URL, or "".
func URLPassword(value string) string {
	address, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := address.User.Password()
	return password
}
