package runner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/workplace"
)

// secrets is what one run may neither show nor push. Its own stay out of the
// server's redactor, which never forgets and would grow with every run.
type secrets struct {
	server, own *redact.Redactor
}

func newSecrets(server *redact.Redactor) *secrets { return &secrets{server: server, own: redact.New()} }

// Mask hides every secret in text.
func (s *secrets) Mask(text string) string { return s.own.String(s.server.String(text)) }

// plainWord matches a password such as "postgres", which honest code also holds.
var plainWord = regexp.MustCompile(`^[A-Za-z]{0,15}$`)

func (s *secrets) add(values ...string) {
	s.own.Add(slices.DeleteFunc(values, plainWord.MatchString)...)
}

// Unpushable returns what no commit may hold, with all that the server has learnt by now.
func (s *secrets) Unpushable() []string {
	return slices.DeleteFunc(slices.Concat(s.server.Known(), s.own.Known()), plainWord.MatchString)
}

// addBoard adds those in the operator's variables and files.
func (s *secrets) addBoard(board workplace.Board) {
	for _, entry := range board.Env {
		name, value, _ := strings.Cut(entry, "=")
		s.addVariable(name, value)
	}
	s.own.Add(board.SetupSecrets()...)
	for _, data := range board.Files {
		s.addFile(data)
	}
}

func (s *secrets) addVariable(name, value string) {
	if redact.IsSecretName(name) && !strings.HasPrefix(value, "/") { // KEY_FILE=/etc/… is no key
		s.add(value)
	}
	s.add(redact.URLPassword(value))
}

var (
	// assignment matches a line of a .env, YAML, TOML or JSON file.
	assignment = regexp.MustCompile(`(?m)([\w.-]+)"?[ \t]*[=:][ \t]*["']?([^\s"']+)`)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END`)
	keyLine    = regexp.MustCompile(`(?m)^[A-Za-z0-9+/]{60,}`)
)

func (s *secrets) addFile(data []byte) {
	text := string(data)
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		s.addVariable(match[1], match[2])
	}
	for _, match := range privateKey.FindAllStringSubmatch(text, -1) {
		s.add(keyLine.FindAllString(match[1], -1)...)
	}
}
