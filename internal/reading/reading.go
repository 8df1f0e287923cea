// Package reading is what one run's agent can look up: items, checks and earlier answers.
//
// Its replies obey a prompt's rules on strangers' text, and it counts what they leave out. It reaches
// the board's repository and those of read_repos, within an allowance of requests.
package reading

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	maxRequests = 150 // to GitHub, for a run
	maxSearches = 10
	// reserve is the share of an installation's hourly quota that is not for reading.
	reserve = 0.25
)

// Options are a reader's parts. All are required.
type Options struct {
	Engine *engine.Engine
	Store  *store.Store
	GitHub *github.Client
	Board  resume.Board
	Task   resume.Task

	// Other returns another repository under its present name, or an error if it may not be read.
	Other func(context.Context, github.Repo) (github.Repo, error)
	Mask  func(string) string
}

// Reader is safe for concurrent use. Its errors are for the agent to read.
type Reader struct {
	Options
	own       github.Repo
	allowance *github.Allowance

	mu       sync.Mutex
	searches int
	withheld map[string]resume.Actor // the authors, by the text's key
}

// New returns a reader with a whole allowance.
func New(opts Options) *Reader {
	return &Reader{Options: opts, own: github.RepoOf(opts.Board), allowance: github.NewAllowance(maxRequests), withheld: map[string]resume.Actor{}}
}

// Withhold counts texts that the agent was not shown for who wrote them, each once.
func (r *Reader) Withhold(texts ...resume.Comment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range texts {
		r.withheld[c.Key()] = c.Author
	}
}

// Withheld returns how many texts by people, and by each bot, the agent was not shown.
func (r *Reader) Withheld() (people int, bots map[string]int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	bots = map[string]int{}
	for author := range maps.Values(r.withheld) {
		if author.Kind == resume.Bot {
			bots[author.Login]++
		} else {
			people++
		}
	}
	return people, bots
}

// fromGitHub runs a look-up within the allowance.
func (r *Reader) fromGitHub(ctx context.Context, lookUp func(context.Context) (string, error)) (string, error) {
	quota := r.GitHub.Quotas()[r.Board.InstallationID]
	if float64(quota.Remaining) < reserve*float64(quota.Limit) && r.Store.Now().Before(quota.Reset) {
		return "", errors.New("GitHub's quota for this hour is nearly used up, so nothing more can be read there; go on with what you have")
	}
	text, err := lookUp(r.allowance.Bind(ctx))
	switch {
	case errors.Is(err, github.ErrAllowanceSpent):
		return "", fmt.Errorf("this run has made the %d requests to GitHub that it may; go on with what you have", maxRequests)
	case err != nil:
		return "", errors.New(r.Mask(err.Error()))
	}
	return r.Mask(text), nil
}

// errStore hides the database's own words, which may name its address.
var errStore = errors.New("the server's database did not answer; try again")

var repoName = regexp.MustCompile(`^([\w-]+)/([\w.-]+)$`)

// repo returns the board's repository for "", and another only if it may be read.
func (r *Reader) repo(ctx context.Context, name string) (github.Repo, error) {
	if name = strings.TrimSpace(name); name == "" || strings.EqualFold(name, r.own.String()) {
		return r.own, nil
	}
	match := repoName.FindStringSubmatch(name)
	if match == nil || strings.Trim(match[2], ".") == "" {
		return github.Repo{}, fmt.Errorf("%.100q is no repository; give one as owner/name", name)
	}
	return r.Other(ctx, github.Repo{Owner: match[1], Name: match[2]})
}

// show renders texts as a prompt would, and returns those that it withholds. The first always finds room.
func (r *Reader) show(texts []resume.Comment) (string, []resume.Comment) {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i].Seq = int64(i)
	}
	text, withheld := resume.Briefing{Board: r.Board, Record: texts}.Excerpt()
	r.Withhold(withheld...)
	return text, withheld
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
