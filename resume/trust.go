package resume

import (
	"encoding/json"
	"slices"
	"strings"
)

// Trusts reports whether an agent may be given the comment as a maintainer's word. What came
// through the API or from Reprise was checked on its way in.
func (s Settings) Trusts(c Comment) bool {
	speaks := func(a Actor) bool { return a.steers() || s.trustsBot(a) }
	return !c.FromGitHub() || speaks(c.Author) && (c.Editor.Kind == "" || speaks(c.Editor))
}

// trustsBot reports whether trusted_bots names the actor, with or without "[bot]".
func (s Settings) trustsBot(a Actor) bool {
	var extra struct {
		Bots []string `json:"trusted_bots"`
	}
	if a.Kind != Bot || json.Unmarshal([]byte(s.Extra), &extra) != nil {
		return false
	}
	return slices.ContainsFunc(extra.Bots, func(login string) bool {
		return strings.EqualFold(a.Login, login) || strings.EqualFold(a.Login, login+"[bot]")
	})
}
