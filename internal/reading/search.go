package reading

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/github"
)

const (
	maxQueryLength = 256 // GitHub's
	maxMatches     = 20
)

// Search finds issues and pull requests in one repository.
func (r *Reader) Search(ctx context.Context, typed string) (string, error) {
	q, err := parseQuery(typed)
	if err != nil {
		return "", err
	}
	return r.fromGitHub(ctx, func(ctx context.Context) (string, error) {
		repo, err := r.repo(ctx, q.repo)
		if err != nil {
			return "", err
		}
		if !r.countSearch() {
			return "", fmt.Errorf("this run has made the %d searches that it may; go on with what you have", maxSearches)
		}
		found, err := r.GitHub.SearchItems(ctx, repo.Installation, "repo:"+repo.String()+" "+strings.Join(q.terms, " "), maxMatches)
		if err != nil {
			return "", err
		}
		// The query cannot reach further. Should GitHub ever read it otherwise, not even a count gets out.
		if slices.ContainsFunc(found.Items, func(item github.Summary) bool { return !item.In(repo.String()) }) {
			return "", fmt.Errorf("the search reached beyond %s; use plain words", repo)
		}
		return r.matches(ctx, repo, found)
	})
}

func (r *Reader) countSearch() (allowed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.searches++
	return r.searches <= maxSearches
}

func (r *Reader) matches(ctx context.Context, repo github.Repo, found github.Found) (string, error) {
	if len(found.Items) == 0 {
		return "Nothing in " + repo.String() + " matches.", nil
	}
	texts, err := r.ownTexts(ctx, repo, found.Items, false)
	if err != nil {
		return "", err
	}
	text, withheld := r.show(texts)
	text = paragraphs(fmt.Sprintf("The best %d of %d matches in %s:", len(found.Items), found.Total, repo), text)
	if len(withheld) == 0 {
		return text, nil
	}
	var names []string
	for _, c := range withheld {
		names = append(names, c.ID)
	}
	return paragraphs(text, "These match too, but their authors are bots or have no write access, so their titles are left out: "+strings.Join(names, ", ")+"."), nil
}

// query is a search that can only narrow one repository's items.
type query struct {
	repo  string
	terms []string // in GitHub's syntax, and made by us
}

var (
	queryTerm = regexp.MustCompile(`(?:[^\s"]|"[^"]*"?)+`)
	qualified = regexp.MustCompile(`^(-?)([A-Za-z-]+):(.+)$`)
	bareTerm  = regexp.MustCompile(`^[\pL\pN_<>=@*][\pL\pM\pN_.<>=@*/-]*$`)

	narrowing = strings.Fields("assignee author base closed commenter comments created draft head in involves is label linked mentions " +
		"merged milestone no reason review reviewed-by sort state status type updated")
	widening = strings.Fields("org owner user project team")
)

// parseQuery rebuilds a query term by term. Whatever is not a known qualifier becomes text to look for.
func parseQuery(typed string) (q query, err error) {
	if utf8.RuneCountInString(typed) > maxQueryLength {
		return q, fmt.Errorf("the query is too long; keep it to %d characters", maxQueryLength)
	}
	for _, term := range queryTerm.FindAllString(typed, -1) {
		var not, name, value string
		if match := qualified.FindStringSubmatch(strings.Trim(term, "()")); match != nil {
			not, name, value = match[1], strings.ToLower(match[2]), match[3]
		}
		switch {
		case term == "AND":
		case term == "OR", term == "NOT":
			return q, fmt.Errorf("%s is not supported; every word must match, so search once for each alternative", term)
		case name == "repo" && not == "" && q.repo == "":
			q.repo = strings.Trim(value, `"`)
		case name == "repo", slices.Contains(widening, name):
			return q, fmt.Errorf("%s%s: is not supported; a search is in this repository, or in one other that you name with repo:owner/name", not, name)
		case slices.Contains(narrowing, name) && literal(value) != "":
			q.terms = append(q.terms, not+name+":"+literal(value))
		case literal(term) != "":
			q.terms = append(q.terms, literal(term))
		}
	}
	if len(q.terms) == 0 {
		return q, errors.New("give some words to look for")
	}
	return q, nil
}

// literal returns text as one term that holds no syntax, or "" if nothing is left of it.
func literal(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return strings.ContainsRune(`"\():`, r) || unicode.IsSpace(r) || !unicode.IsGraphic(r)
	})
	for i, word := range words {
		if word == "OR" || word == "AND" || word == "NOT" {
			words[i] = strings.ToLower(word)
		}
	}
	if text = strings.Join(words, " "); text == "" || bareTerm.MatchString(text) {
		return text
	}
	return `"` + text + `"`
}
