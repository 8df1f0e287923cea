package githubsim

import (
	"encoding/json"
	"slices"

	gh "github.com/google/go-github/v60/github"
)

// payload is the body of any webhook.
type payload struct {
	*StatusEvent
	Action              string           `json:"action,omitempty"`
	Number              int              `json:"number,omitempty"`
	Before              string           `json:"before,omitempty"`
	After               string           `json:"after,omitempty"`
	Changes             *changesJSON     `json:"changes,omitempty"`
	Issue               *issueJSON       `json:"issue,omitempty"`
	PullRequest         *pullJSON        `json:"pull_request,omitempty"`
	Comment             any              `json:"comment,omitempty"` // of either kind
	Review              *reviewJSON      `json:"review,omitempty"`
	Label               *gh.Label        `json:"label,omitempty"`
	CheckRun            *checkRunJSON    `json:"check_run,omitempty"`
	Repository          *repoJSON        `json:"repository,omitempty"`
	Repositories        []*gh.Repository `json:"repositories,omitzero"`
	RepositoriesAdded   []*gh.Repository `json:"repositories_added,omitzero"`
	RepositoriesRemoved []*gh.Repository `json:"repositories_removed,omitzero"`
	RepositorySelection string           `json:"repository_selection,omitempty"`
	Organization        *gh.User         `json:"organization,omitempty"`
	Installation        any              `json:"installation"` // whole in its own events, else only its ids
	Sender              *gh.User         `json:"sender"`
}

type changesJSON struct {
	Title         *fromJSON   `json:"title,omitempty"`
	Body          *fromJSON   `json:"body,omitempty"`
	Repository    *renameJSON `json:"repository,omitempty"`
	NewIssue      *issueJSON  `json:"new_issue,omitempty"`
	NewRepository *repoJSON   `json:"new_repository,omitempty"`
	OldIssue      *issueJSON  `json:"old_issue,omitempty"`
	OldRepository *repoJSON   `json:"old_repository,omitempty"`
}

type fromJSON struct {
	From string `json:"from"`
}

type renameJSON struct {
	Name fromJSON `json:"name"`
}

// emit sends a repository's event, if the App is there to hear it.
func (r *Repo) emit(event string, by *User, p payload) {
	s, inst := r.sim, r.installation
	if inst == nil || inst.suspended() || !slices.Contains(s.registration.events, event) {
		return
	}
	p.Repository, p.Sender = r.json(), s.userJSON(by)
	p.Installation = gh.Installation{ID: &inst.id, NodeID: nodeID("II", inst.id)}
	if r.Owner.Type == "Organization" {
		p.Organization = s.userJSON(r.Owner)
	}
	s.enqueue(&Webhook{Event: event, Action: p.Action, Payload: encode(p), installationID: inst.id, repositoryID: r.ID})
}

func (s *Sim) emitInstallation(inst *installation, event string, p payload) {
	p.Installation, p.Sender = s.installationJSON(inst), s.userJSON(inst.account)
	s.enqueue(&Webhook{Event: event, Action: p.Action, Payload: encode(p), installationID: inst.id})
}

func (s *Sim) emitRepositories(inst *installation, action string, added, removed []*Repo) {
	s.emitInstallation(inst, "installation_repositories", payload{
		Action:              action,
		RepositorySelection: "selected",
		RepositoriesAdded:   each(added, (*Repo).briefJSON),
		RepositoriesRemoved: each(removed, (*Repo).briefJSON),
	})
}

// encode marshals one of this package's own types, which cannot fail.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
