package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize"

	"github.com/reprise-bot/reprise/internal/agentname"
	"github.com/reprise-bot/reprise/internal/network"
	boardsetting "github.com/reprise-bot/reprise/internal/setting"
)

const (
	maxLabelLength = 50 // GitHub's
	maxStageLength = 40
)

var (
	namePattern         = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
	stagePattern        = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._-]*$`) // a counted repeat of these classes is slow to compile
	handlePattern       = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,38}$`)
	reviewerPattern     = regexp.MustCompile(`^[a-z0-9][\w-]*(/[\w.-]+|\[bot\])?$`)
	variablePattern     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	prefixPattern       = regexp.MustCompile(`^(\w[\w-]*(\.[\w-]+)*(/|$))*$`)
	repositoriesPattern = regexp.MustCompile(`^[a-z0-9_*-]+/[a-z0-9._*-]+$`)
	daysPattern         = regexp.MustCompile(`^(\d{1,5})d$`)
)

func invalid(text, valid string) error {
	return fmt.Errorf("%s is not valid: use %s", quoted(text), valid)
}

// scalar turns text into the value that its schema asks for.
func (r reader) scalar(text string, s schema) (any, error) {
	form := s.tag.Get("as")
	if form == "verbatim" || form == "argv" {
		return text, nil
	}
	text = strings.TrimSpace(text)
	if choices := strings.Fields(s.tag.Get("oneof")); len(choices) > 0 {
		choice, err := r.inForm(strings.ToLower(text), form)
		if err != nil || !slices.Contains(choices, choice) {
			return nil, invalid(text, anyOf(choices))
		}
		return choice, nil
	}
	least := cmp.Or(s.tag.Get("min"), "0")
	switch kind := s.typ.Kind(); {
	case s.typ == reflect.TypeFor[time.Duration]():
		return parseDuration(text, least)
	case kind == reflect.Bool || s.typ == reflect.TypeFor[*bool]():
		return parseBool(text)
	case form == "size":
		return parseSize(text)
	case kind == reflect.Int || kind == reflect.Int64:
		return parseWhole(text, least)
	case kind == reflect.Float64:
		return parseDollars(text)
	default:
		return r.inForm(text, form)
	}
}

func parseDuration(text, least string) (time.Duration, error) {
	spelling := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if days := daysPattern.FindStringSubmatch(spelling); days != nil {
		n, _ := strconv.Atoi(days[1])
		spelling = fmt.Sprintf("%dh", 24*n)
	}
	d, err := time.ParseDuration(spelling)
	if floor, _ := time.ParseDuration(least); err != nil || d < floor {
		return 0, invalid(text, "a time with its unit, such as 30s, 5m, 2h or 7d, of at least "+least)
	}
	return d, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, invalid(text, "true or false")
}

func parseWhole(text, least string) (int64, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if floor, _ := strconv.ParseInt(least, 10, 64); err != nil || n < floor {
		return 0, invalid(text, "a whole number of at least "+least+", without commas")
	}
	return n, nil
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 || size > 0 && size < 1000 { // "20" would be bytes
		return 0, invalid(text, "a size with its unit, such as 500MB or 20GB, or 0")
	}
	return int64(size), nil
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return 0, invalid(text, "an amount of dollars such as 10 or 2.50")
	}
	return usd, nil
}

// inForm checks text against the form that an "as" or "keys" tag names, and
// returns its canonical spelling.
func (r reader) inForm(text, form string) (string, error) {
	const nameRule = "up to 64 letters, digits, dots, hyphens and underscores"
	switch form {
	case "name":
		return matching(strings.ToLower(text), namePattern, nameRule)
	case "tool":
		return matching(strings.ToLower(text), namePattern, "all, or the name of a tool such as ask_user")
	case "stage":
		if utf8.RuneCountInString(text) > maxStageLength {
			return "", invalid(text, fmt.Sprintf("up to %d characters", maxStageLength))
		}
		return matching(strings.ToLower(text), stagePattern, "letters, digits, spaces, dots, hyphens and underscores")
	case "agent":
		return matching(agentname.Canonical(text), namePattern, nameRule)
	case "login":
		return matching(strings.ToLower(strings.TrimPrefix(text, "@")), namePattern, "the name of a GitHub user or organization")
	case "bot":
		if login, ok := boardsetting.BotLogin(text); ok {
			return login, nil
		}
		return "", invalid(text, "a bot's login, such as renovate[bot]")
	case "reviewer":
		return matching(strings.ToLower(strings.TrimPrefix(text, "@")), reviewerPattern, "a GitHub login, or a team as org/team")
	case "handle":
		return matching(strings.ToLower(strings.TrimPrefix(text, "@")), handlePattern, "up to 39 letters, digits and hyphens")
	case "variable":
		return matching(text, variablePattern, "the name of an environment variable, without a value")
	case "prefix":
		return matching(strings.Trim(text, "/"), prefixPattern, "the start of a branch name, such as agent or bots/work")
	case "board":
		return strings.ToLower(text), nil
	case "repositories":
		return matching(strings.ToLower(text), repositoriesPattern, "a repository as owner/name, in which * stands for any part of a name")
	case "host":
		host, err := network.ParseHost(text)
		if err != nil {
			return "", fmt.Errorf("%s is not valid: %w", quoted(text), err)
		}
		return host.String(), nil
	case "label":
		if utf8.RuneCountInString(text) > maxLabelLength {
			return "", invalid(text, fmt.Sprintf("up to %d characters", maxLabelLength))
		}
	case "address":
		_, port, _ := net.SplitHostPort(text)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return "", invalid(text, "host:port, such as 127.0.0.1:8080 or :8080")
		}
	case "path":
		return r.path(text)
	case "program":
		if strings.Contains(text, "/") { // a bare name is looked up on PATH
			return r.path(text)
		}
	case "tree path":
		return treePath(text)
	case "tree pattern":
		if !doublestar.ValidatePattern(text) {
			return "", invalid(text, "a path, or a pattern such as **/package-lock.json")
		}
		return treePath(strings.TrimPrefix(text, "/"))
	case "home path":
		return homePath(text)
	case "url", "origin", "base", "remote", "postgres":
		return urlInForm(text, form)
	}
	return text, nil
}

func matching(text string, pattern *regexp.Regexp, valid string) (string, error) {
	if !pattern.MatchString(text) {
		return "", invalid(text, valid)
	}
	return text, nil
}

func (r reader) path(text string) (string, error) {
	if text == "~" || strings.HasPrefix(text, "~/") {
		if r.home == "" {
			return "", errors.New("there is no home folder for ~ to stand for: write the whole path")
		}
		text = r.home + text[1:]
	}
	if !filepath.IsAbs(text) {
		text = filepath.Join(r.dir, text)
	}
	return filepath.Abs(text)
}

func treePath(text string) (string, error) {
	clean := path.Clean(text)
	if !filepath.IsLocal(clean) || clean == "." || slices.Contains(strings.Split(strings.ToLower(clean), "/"), ".git") {
		return "", invalid(text, "a path inside the working tree and outside .git")
	}
	return clean, nil
}

func homePath(text string) (string, error) {
	clean := path.Clean(strings.TrimPrefix(text, "~/"))
	if _, err := path.Match(clean, ""); err != nil || !filepath.IsLocal(clean) || clean == "." || clean == "~" {
		return "", invalid(text, "a path inside the agent's home, such as .copilot/session-state, in which * stands for any part of a name")
	}
	return clean, nil
}

// urlInForm never repeats the text in an error, since a URL may hold a secret.
func urlInForm(text, form string) (string, error) {
	if form == "postgres" {
		if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
			return "", errors.New("not valid: use a postgres:// URL, or leave it empty for SQLite")
		}
		return text, nil
	}
	u, err := url.Parse(text)
	onWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	onDisk := err == nil && form == "remote" && (u.Scheme == "file" || filepath.IsAbs(text))
	switch {
	case !onWeb && !onDisk:
		return "", errors.New("not valid: use a URL that starts with https:// or http://")
	case form == "url":
		return text, nil
	case form == "origin":
		return strings.TrimRight(text, "/"), nil
	default:
		return strings.TrimRight(text, "/") + "/", nil
	}
}
