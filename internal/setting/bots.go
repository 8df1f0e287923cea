package setting

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxBots = 50

var botLogins = newKind(Kind{
	FileTag: `as:"bot"`, Schema: "type: array, items: {type: string}", Placeholder: "logins", Input: "list",
	show: func(logins any) string { return cmp.Or(strings.Join(logins.([]string), ", "), "none") },
}, splitList, checkBots)

func splitList(text string) ([]string, error) {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), nil
}

var botLogin = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,99}(\[bot\])?$`)

// BotLogin returns the canonical spelling of a bot's login, and whether it is one.
func BotLogin(typed string) (login string, ok bool) {
	login, _ = trimmed(strings.ToLower(typed))
	login = strings.TrimPrefix(login, "@")
	return login, botLogin.MatchString(login)
}

func checkBots(typed []string) ([]string, error) {
	if len(typed) > maxBots {
		return nil, fmt.Errorf("name %d bots at most", maxBots)
	}
	logins := []string{}
	for _, text := range typed {
		login, ok := BotLogin(text)
		if !ok {
			return nil, fmt.Errorf("%.64q is no login; use one such as renovate[bot]", text)
		}
		if !slices.Contains(logins, login) {
			logins = append(logins, login)
		}
	}
	return logins, nil
}
