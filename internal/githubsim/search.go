package githubsim

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// searchesPerMinute is a limit of its own, beside the hourly one.
const searchesPerMinute = 30

var searchTerm = regexp.MustCompile(`(?:[^\s"()]|"[^"]*")+`)

// searchIssues looks in every repository that is public or the installation's. As on GitHub, each repo:,
// org: and user: adds to where it looks, and OR begins another search that those before it do not bind.
func searchIssues(c *call) reply {
	if refused := c.countSearch(); refused != nil {
		return refused
	}
	if strings.TrimSpace(c.query("q")) == "" {
		return invalid(detail{Code: "missing", Field: "q"})
	}
	var found []*Issue
	for alternative := range strings.SplitSeq(c.query("q"), " OR ") {
		terms := searchTerm.FindAllString(strings.ToLower(alternative), -1)
		for _, repo := range c.sim.repos {
			if (!repo.private || c.token.covers(repo)) && repo.inScope(terms) {
				found = append(found, filter(repo.issues, func(i *Issue) bool { return i.present() && i.matches(terms) && !slices.Contains(found, i) })...)
			}
		}
	}
	type itemJSON struct {
		*issueJSON
		Body  string  `json:"body"` // here alone GitHub's description has no null
		Score float64 `json:"score"`
	}
	return ok(struct {
		TotalCount int        `json:"total_count"`
		Incomplete bool       `json:"incomplete_results"`
		Type       string     `json:"search_type"`
		Items      []itemJSON `json:"items"`
	}{len(found), false, "lexical", page(c, found, func(i *Issue) itemJSON { return itemJSON{i.json(), i.body, 1} })})
}

func (c *call) countSearch() *refusal {
	inst, now := c.token.installation, c.sim.now()
	c.unmetered = true
	if !now.Before(inst.searchResetAt) {
		inst.searches, inst.searchResetAt = 0, now.Add(time.Minute)
	}
	inst.searches++
	setRateHeaders(c.header, searchesPerMinute, min(inst.searches, searchesPerMinute), inst.searchResetAt)
	c.header.Set("X-RateLimit-Resource", "search")
	if inst.searches > searchesPerMinute {
		return forbidden(primaryLimitMessage)
	}
	return nil
}

func (r *Repo) inScope(terms []string) bool {
	scopes := filter(terms, isScope)
	owner := strings.ToLower(r.Owner.Login)
	return len(scopes) == 0 || slices.ContainsFunc(scopes, func(scope string) bool {
		return slices.Contains([]string{"repo:" + strings.ToLower(r.fullName()), "org:" + owner, "user:" + owner}, strings.ReplaceAll(scope, `"`, ""))
	})
}

func isScope(term string) bool {
	return strings.HasPrefix(term, "repo:") || strings.HasPrefix(term, "org:") || strings.HasPrefix(term, "user:")
}

func (i *Issue) matches(terms []string) bool {
	texts := append(each(i.comments(false), func(c *Comment) string { return c.body }), i.title, i.body)
	text := strings.ToLower(strings.Join(texts, "\n"))
	kind := "issue"
	if i.pull != nil {
		kind = "pr"
	}
	return !slices.ContainsFunc(terms, func(term string) bool {
		name, value, _ := strings.Cut(term, ":")
		switch value = strings.Trim(value, `"`); {
		case isScope(term):
			return false
		case name == "is", name == "state", name == "type":
			return value != kind && value != i.state()
		case name == "label":
			return findLabel(i.labels, value) == nil
		case name == "author":
			return !strings.EqualFold(i.Author.Login, value)
		default:
			return !strings.Contains(text, strings.Trim(term, `"`))
		}
	})
}
