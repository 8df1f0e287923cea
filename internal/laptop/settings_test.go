package laptop

import (
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/clone"
)

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	want := Settings{Server: "https://bot.example.com", Board: "2024"}
	for _, text := range []string{
		"server: https://bot.example.com\nboard: '2024'\n",
		"\ufeffServer : https://bot.example.com/ \r\n\r\nBOARD: 2024\r\nremote:\r\n",
	} {
		if got, err := parseSettings([]byte(text)); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"":                                  "no board",
		"board: a\nsever: b":                `line 2: unknown key "sever"`,
		"board: [a]":                        "line 1: board must be",
		"board: a\nBoard: b":                "given twice",
		"board: a\nserver: bot.example.com": "not a URL",
	} {
		if _, err := parseSettings([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", text, err, cause)
		}
	}
}

func TestWhichRemoteIsTheBoards(t *testing.T) {
	c := &checkout{Clone: &clone.Clone{MainDir: t.TempDir()}}
	onGitHub := wire.Board{Name: "Acme/Shop"}
	byURL, byPath := wire.Board{Local: true, Repo: "git@example.com:acme/shop.git"}, wire.Board{Local: true, Repo: c.MainDir}
	for _, test := range []struct {
		address string
		board   wire.Board
		want    bool
	}{
		{"https://me:secret@github.com/acme/shop.git/", onGitHub, true},
		{"work-alias:acme/shop", onGitHub, true},
		{"ssh://git@github.com:22/acme/shop.git", onGitHub, true},
		{"git@github.com:notacme/shop.git", onGitHub, false},
		{"/src/acme/shop", onGitHub, false},
		{"https://example.com/acme/shop", byURL, true},
		{"https://example.org/acme/shop", byURL, false},
		{"file://" + c.MainDir, byPath, true},
		{".", byPath, true},
		{"..", byPath, false},
		{".", wire.Board{Local: true}, false},
	} {
		if got := c.leadsTo(remote{address: test.address}, test.board); got != test.want {
			t.Errorf("%s for %+v: got %t", test.address, test.board, got)
		}
	}
}
