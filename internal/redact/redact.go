// Package redact masks secrets in text: those it has been told, and anything
// shaped like a GitHub token.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// Mask stands where a secret was.
	Mask = "[redacted]"
	// MinLength is the fewest bytes in a secret. Masking shorter values would shred ordinary text.
	MinLength = 8
)

// Installation tokens are either 40 characters or ghs_APPID_JWT, which has dots
// and dashes. The patterns are separate so that each has a literal prefix to search for.
var tokenShapes = []*regexp.Regexp{
	regexp.MustCompile(`ghs_[A-Za-z0-9._-]{35,}[A-Za-z0-9_-]`),
	regexp.MustCompile(`gh[pour]_[A-Za-z0-9]{36,}`),
	regexp.MustCompile(`github_pat_[A-Za-z0-9_]{36,}`),
}

// A Redactor masks secrets. The zero value is ready, and it is safe for concurrent use.
type Redactor struct {
	mu sync.RWMutex
	// Add only appends to these, so a copy of either may be read without the lock.
	known  []string
	masked []string // known, and the other lines of secrets
}

// New returns a Redactor that knows the given secrets.
func New(secrets ...string) *Redactor {
	r := new(Redactor)
	r.Add(secrets...)
	return r
}

// Add makes secrets known for good, also as JSON and URLs spell them. Each line
// of a secret is masked alone too, so that text may be redacted line by line.
// GitHub tokens are masked without being added.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		r.known, r.masked = withSpellings(r.known, secret), withSpellings(r.masked, secret)
		for line := range strings.Lines(secret) {
			if pemBoundary.MatchString(line) {
				continue
			}
			r.masked = withSpellings(r.masked, line)
			if len(strings.Fields(line)) == 1 {
				r.known = withSpellings(r.known, line)
			}
		}
	}
}

// pemBoundary matches the lines that every key shares.
var pemBoundary = regexp.MustCompile(`^\s*-----(BEGIN|END) `)

func withSpellings(list []string, secret string) []string {
	if secret = strings.TrimSpace(secret); len(secret) < MinLength {
		return list
	}
	for _, spelling := range []string{secret, inJSON(secret, true), inJSON(secret, false), url.QueryEscape(secret), url.PathEscape(secret)} {
		if !slices.Contains(list, spelling) {
			list = append(list, spelling)
		}
	}
	return list
}

func inJSON(s string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

// Known returns the texts that give a secret away: each that was added, and the
// lines of a key. It leaves out what honest code may hold too: token shapes,
// and a secret's lines of several words, such as `"type": "service_account"`.
func (r *Redactor) Known() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clip(r.known)
}

// String returns text with Mask in place of each secret and token. Redact
// before cutting text short: half a secret is not recognised.
func (r *Redactor) String(text string) string {
	spans := r.find(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done { // overlapping secrets share a mask
			out.WriteString(text[done:s.start])
			out.WriteString(Mask)
		}
		done = max(done, s.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

type span struct{ start, end int }

func (r *Redactor) find(text string) []span {
	var spans []span
	for _, shape := range tokenShapes {
		for _, match := range shape.FindAllStringIndex(text, -1) {
			spans = append(spans, span{match[0], match[1]})
		}
	}
	r.mu.RLock()
	masked := r.masked
	r.mu.RUnlock()
	for _, secret := range masked {
		for from := 0; ; {
			i := strings.Index(text[from:], secret)
			if i < 0 {
				break
			}
			spans = append(spans, span{from + i, from + i + len(secret)})
			from += i + len(secret)
		}
	}
	return spans
}
