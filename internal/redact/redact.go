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
	mu    sync.RWMutex
	known []string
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
		r.addSpellings(secret)
		for line := range strings.Lines(secret) {
			if !pemBoundary.MatchString(line) {
				r.addSpellings(line)
			}
		}
	}
}

// pemBoundary matches the lines that every key shares.
var pemBoundary = regexp.MustCompile(`^\s*-----(BEGIN|END) `)

func (r *Redactor) addSpellings(secret string) {
	if secret = strings.TrimSpace(secret); len(secret) < MinLength {
		return
	}
	for _, spelling := range []string{secret, inJSON(secret, true), inJSON(secret, false), url.QueryEscape(secret), url.PathEscape(secret)} {
		if !slices.Contains(r.known, spelling) {
			r.known = append(r.known, spelling)
		}
	}
}

func inJSON(s string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

// Known returns the secrets that have been added, in every spelling. Token
// shapes are not among them.
func (r *Redactor) Known() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clip(r.known) // safe without the lock, because Add only appends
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
	for _, secret := range r.Known() {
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
