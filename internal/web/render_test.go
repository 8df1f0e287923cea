package web

import "testing"

// Pages are parsed only when they are shown, so a mistake in a rare one would go unnoticed.
func TestEveryPageParses(t *testing.T) {
	for name, parse := range parsePages(new(server).functions()) {
		if parse().Lookup("layout") == nil {
			t.Errorf("%s has no layout", name)
		}
	}
}
