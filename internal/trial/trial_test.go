package trial

import "testing"

func TestParseName(t *testing.T) {
	for _, text := range []string{
		"acme/shop.js", " acme/shop.js/\r\n", "github.com/acme/shop.js", "https://github.com/acme/shop.js.git",
		"git@github.com:acme/shop.js.git", "ssh://git@github.com/acme/shop.js.git",
	} {
		if name, err := ParseName(text); name != (Name{"acme", "shop.js"}) {
			t.Errorf("%q is read as %v: %v", text, name, err)
		}
	}
	for _, text := range []string{"", "shop", "acme/..", "acme/shop/issues", "github.com/acme", "acme/shop#1"} {
		if name, err := ParseName(text); err == nil {
			t.Errorf("%q is read as %v", text, name)
		}
	}
}
