package githubsim

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const (
	maxJWTLifetime      = 10 * time.Minute
	primaryLimitMessage = "API rate limit exceeded for installation."
)

type token struct {
	installation *installation
	usableAt     time.Time
	expiresAt    time.Time
	repos        []*Repo           // nil for all of the installation's
	permissions  map[string]string // as they were when it was minted
}

func (t *token) covers(repo *Repo) bool {
	return repo.installation == t.installation && (t.repos == nil || slices.Contains(t.repos, repo))
}

func grants(permissions map[string]string, name string, write bool) bool {
	return permissions[name] == "write" || (permissions[name] == "read" && !write) || name == "metadata"
}

func (s *Sim) permits(t *token, name string, write bool) bool {
	return grants(s.granted(t.installation), name, write) && grants(t.permissions, name, write)
}

func (s *Sim) liveToken(value string) *token {
	t := s.tokens[value]
	if t == nil || !s.now().Before(t.expiresAt) || s.findInstallation(t.installation.id) == nil {
		return nil
	}
	return t
}

// SetTokenLifetime applies to installation tokens minted from now on.
func (s *Sim) SetTokenLifetime(lifetime time.Duration) {
	defer s.lock()()
	s.opts.TokenLifetime = lifetime
}

// SetTokenLag applies to installation tokens minted from now on.
func (s *Sim) SetTokenLag(lag time.Duration) {
	defer s.lock()()
	s.opts.TokenLag = lag
}

// TokensMinted counts the requests for an installation token so far.
func (s *Sim) TokensMinted() int {
	return len(filter(s.Requests(), func(r Request) bool { return strings.HasSuffix(r.Path, "/access_tokens") }))
}

// RevokeTokens revokes every installation token minted so far.
func (s *Sim) RevokeTokens() {
	defer s.lock()()
	clear(s.tokens)
}

// ResetQuotas begins a new hour for every installation's primary rate limit.
func (s *Sim) ResetQuotas() {
	defer s.lock()()
	for _, inst := range s.installations {
		inst.resetAt = time.Time{}
	}
}

// newTokenValue has the form that GitHub has used since 2026: over 500 characters, with dots, dashes and underscores.
func (s *Sim) newTokenValue() string {
	return fmt.Sprintf("ghs_%d_eyJ%s.eyJ%s.%s-_%s", s.App.ID, rand.Text(), strings.Repeat(rand.Text(), 16), rand.Text(), rand.Text())
}

func (c *call) bearer() string {
	_, value, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	return value
}

func unauthorized(message string) *refusal {
	return &refusal{status: http.StatusUnauthorized, message: message}
}

func anyone(*call) *refusal { return nil }

func asApp(c *call) *refusal {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(c.bearer(), &claims, func(*jwt.Token) (any, error) { return c.sim.key, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation())
	now := c.sim.now()
	switch {
	case err != nil:
		return unauthorized("A JSON web token could not be decoded")
	case claims.Issuer != strconv.FormatInt(c.sim.App.ID, 10) && claims.Issuer != c.sim.App.ClientID:
		return unauthorized("'Issuer' claim ('iss') names no App")
	case c.sim.registration.deleted:
		return &refusal{status: http.StatusNotFound, message: "Integration not found"}
	case !claims.VerifyIssuedAt(now, true):
		return unauthorized("'Issued at' claim ('iat') must be an Integer representing a time in the past")
	case !claims.VerifyExpiresAt(now, true) || claims.ExpiresAt.Sub(now) > maxJWTLifetime:
		return unauthorized("'Expiration time' claim ('exp') must be in the next ten minutes")
	}
	return nil
}

func asUser(c *call) *refusal {
	if c.user = c.sim.userTokens[c.bearer()]; c.user == nil {
		return unauthorized("Bad credentials")
	}
	return nil
}

func asInstallation(c *call) *refusal {
	if c.token = c.sim.liveToken(c.bearer()); c.token == nil || c.sim.now().Before(c.token.usableAt) {
		c.token = nil
		return unauthorized("Bad credentials")
	}
	inst := c.token.installation
	if now := c.sim.now(); !now.Before(inst.resetAt) {
		inst.used, inst.resetAt = 0, now.Add(time.Hour)
	}
	switch {
	case inst.suspended():
		return suspended()
	case inst.used >= c.sim.opts.RateLimit:
		return forbidden(primaryLimitMessage)
	}
	return nil
}

func setRateHeaders(header http.Header, limit, used int, reset time.Time) {
	header.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	header.Set("X-RateLimit-Used", strconv.Itoa(used))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(limit-used))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	header.Set("X-RateLimit-Resource", "core")
}

// inRepo admits an installation to a repository, and finds the item or comment that the path names.
func inRepo(permission string) func(*call) *refusal {
	return func(c *call) *refusal {
		for _, step := range []func(*call) *refusal{asInstallation, findRepo, findItem, findComment} {
			if refused := step(c); refused != nil {
				return refused
			}
		}
		needed, write, level := permission, c.Method != http.MethodGet, "read"
		if c.issue != nil && c.issue.pull != nil {
			needed = "pull_requests"
		}
		if write {
			level = "write"
		}
		switch {
		case c.repo.pullsOff && c.underPulls():
			return notFound()
		case !c.sim.permits(c.token, needed, write):
			refused := forbidden("Resource not accessible by integration")
			c.header.Set("X-Accepted-GitHub-Permissions", needed+"="+level)
			return refused
		case write && c.repo.archived:
			return forbidden("Repository was archived so is read-only.")
		}
		return nil
	}
}

func findRepo(c *call) *refusal {
	var renamed bool
	if id := c.id("repo_id"); id != 0 {
		c.repo = find(c.sim.repos, func(r *Repo) bool { return r.ID == id })
	} else {
		c.repo, renamed = c.sim.findRepo(c.text("owner"), c.text("repo"))
	}
	switch {
	case c.repo == nil || (c.token != nil && !c.token.covers(c.repo)):
		return notFound()
	case renamed:
		return c.moved(c.repo, c.pathInRepo())
	}
	return nil
}

func findItem(c *call) *refusal {
	if c.text("number") == "" {
		return nil
	}
	c.issue = c.repo.issue(int(c.id("number")))
	switch {
	case c.issue == nil || (c.issue.pull == nil && c.underPulls()):
		return notFound()
	case c.issue.deleted:
		return &refusal{status: http.StatusGone, message: "This issue was deleted"}
	case c.issue.movedTo != nil:
		return c.moved(c.issue.movedTo.Repo, strings.Replace(c.pathInRepo(), c.text("number"), strconv.Itoa(c.issue.movedTo.Number), 1))
	}
	return nil
}

func findComment(c *call) *refusal {
	if c.text("comment") == "" {
		return nil
	}
	id := c.id("comment")
	c.comment = find(c.repo.comments, func(comment *Comment) bool { return comment.ID == id })
	if c.comment == nil || c.comment.onDiff() != c.underPulls() || !c.comment.issue.present() || (c.issue != nil && c.issue != c.comment.issue) {
		return notFound()
	}
	c.issue = c.comment.issue
	return nil
}
