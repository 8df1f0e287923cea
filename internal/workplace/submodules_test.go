package workplace

import "testing"

func TestWhichRepositoryASubmoduleNames(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/acme/lib.git":           "acme/lib",
		"https://GitHub.com/acme/lib.js/":           "acme/lib.js",
		"git://github.com/acme/lib":                 "acme/lib",
		"git@github.com:acme/lib.git":               "acme/lib",
		"ssh://git@github.com:22/acme/lib":          "acme/lib",
		"https://github.com:8443/acme/lib":          "",
		"https://github.com.example.com/acme/lib":   "",
		"https://github.com@example.com/acme/lib":   "",
		"https://github.com/acme/lib/../../x/vault": "",
		"https://github.com/../lib":                 "",
		"https://github.com/acme/..":                "",
		"/srv/git/acme/lib":                         "",
		"ext::sh -c true":                           "",
	} {
		repo, ok := repoAt(address, "https://github.com/acme/app.git")
		if ok != (want != "") || ok && repo.String() != want {
			t.Errorf("%s: got %s, %v; want %q", address, repo, ok, want)
		}
	}
}
