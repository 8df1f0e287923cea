package runner

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/redact"
)

// secrets is what one run may neither show nor push. Its own stay out of the
// server's redactor, which never forgets and would grow with every run.
type secrets struct {
	server, own *redact.Redactor
	values      []string
}

func newSecrets(server *redact.Redactor) *secrets { return &secrets{server: server, own: redact.New()} }

func (s *secrets) mask(text string) string { return s.own.String(s.server.String(text)) }

// plainWord matches a password such as "postgres", which honest code also holds.
var plainWord = regexp.MustCompile(`^[A-Za-z]{0,15}$`)

func (s *secrets) add(values ...string) {
	for _, value := range values {
		if len(value) >= redact.MinLength && !plainWord.MatchString(value) {
			s.own.Add(value)
			s.values = append(s.values, value)
		}
	}
}

func (s *secrets) addServer(cfg config.Config) {
	s.add(cfg.AdminToken, cfg.NotifyURL, cfg.GitHub.WebhookSecret, cfg.GitHub.ClientSecret, urlPassword(cfg.DatabaseURL))
	if key, err := os.ReadFile(cfg.GitHub.PrivateKeyFile); err == nil { // there may be no App
		s.addFile(key)
	}
}

var secretName = regexp.MustCompile(`(?i)(key|token|secret|password|passwd|credentials?)([_.-]|$)|(^|_)(auth|pass|pat)$`)

func (s *secrets) addVariable(name, value string) {
	if secretName.MatchString(name) && !strings.HasPrefix(value, "/") { // KEY_FILE=/etc/… is no key
		s.add(value)
	}
	s.add(urlPassword(value))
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

func urlPassword(value string) string {
	address, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := address.User.Password()
	return password
}
