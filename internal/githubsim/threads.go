package githubsim

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Resolved reports whether the diff thread that this comment began is resolved.
func (c *Comment) Resolved() bool {
	defer c.sim.lock()()
	return c.resolved
}

// Resolve resolves that thread, as a person does.
func (c *Comment) Resolve() {
	defer c.sim.change()()
	c.resolved = true
}

// threads returns the top comment of each.
func (p *PullRequest) threads() []*Comment {
	return filter(p.comments(true), func(c *Comment) bool { return c.replyTo == nil })
}

type threadVariables struct {
	ID, Owner, Name, After string
	Number                 int
}

// serveGraphQL tells Reprise's queries apart by a word in each, without reading them.
func serveGraphQL(c *call) reply {
	var request struct {
		Query     string
		Variables threadVariables
	}
	switch refused := c.decode(&request); {
	case refused != nil:
		return refused
	case strings.Contains(request.Query, "resolveReviewThread"):
		return resolveThread(c, request.Variables.ID)
	case strings.Contains(request.Query, "reviewThreads"):
		return listThreads(c, request.Variables)
	default:
		return queryLastEdit(c)
	}
}

// graphQLRefusal comes with status 200.
func graphQLRefusal(kind, message string) reply {
	return ok(json.RawMessage(fmt.Sprintf(`{"data":null,"errors":[{"type":%q,"message":%q}]}`, kind, message)))
}

func listThreads(c *call, v threadVariables) reply {
	repo, _ := c.sim.findRepo(v.Owner, v.Name)
	if repo == nil || !c.token.covers(repo) || repo.issue(v.Number) == nil || repo.issue(v.Number).pull == nil {
		return graphQLRefusal("NOT_FOUND", fmt.Sprintf("Could not resolve to a PullRequest with the number of %d.", v.Number))
	}
	all := repo.issue(v.Number).pull.threads()
	from, _ := strconv.Atoi(v.After) // none is the start
	to := min(from+c.sim.opts.MaxPageSize, len(all))
	nodes := each(all[min(from, to):to], func(top *Comment) string {
		return fmt.Sprintf(`{"id":%q,"isResolved":%t,"comments":{"nodes":[{"fullDatabaseId":"%d"}]}}`, *nodeID("PRRT", top.ID), top.resolved, top.ID)
	})
	return ok(json.RawMessage(fmt.Sprintf(`{"data":{"repository":{"pullRequest":{"reviewThreads":{"pageInfo":{"hasNextPage":%t,"endCursor":"%d"},"nodes":[%s]}}}}}`,
		to < len(all), to, strings.Join(nodes, ","))))
}

func resolveThread(c *call, id string) reply {
	if !c.sim.permits(c.token, "contents", true) || !c.sim.permits(c.token, "pull_requests", true) {
		return graphQLRefusal("FORBIDDEN", "Resource not accessible by integration")
	}
	for _, repo := range filter(c.sim.repos, c.token.covers) {
		if top := find(repo.comments, func(top *Comment) bool { return top.onDiff() && *nodeID("PRRT", top.ID) == id }); top != nil {
			top.resolved = true
			return ok(json.RawMessage(fmt.Sprintf(`{"data":{"resolveReviewThread":{"thread":{"id":%q}}}}`, id)))
		}
	}
	return graphQLRefusal("NOT_FOUND", "Could not resolve to a node with the global id of '"+id+"'")
}
