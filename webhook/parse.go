package webhook

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json" // encoding/json/v2, which skips unwanted fields several times faster
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/resume"
)

// An eventReader fills in a delivery, or returns why it is to be ignored.
type eventReader func(p *payload, d *resume.Delivery) (ignored string)

func readerOf(event string) eventReader {
	switch event {
	case "issues", "pull_request":
		return readItemEvent
	case "issue_comment", "pull_request_review_comment", "pull_request_review":
		return readCommentEvent
	case "check_run":
		return readCheckRun
	case "status":
		return readStatus
	case "installation":
		return readInstallation
	case "installation_repositories":
		return readInstallationRepositories
	case "repository", "ping":
		return readRepository
	}
	return nil
}

// Parse puts a payload that is known to be GitHub's in our terms. Only broken
// JSON is an error, an [*Error]: an unknown event or an unexpected shape gives
// a delivery with Ignored set, since sending it again would not help.
func Parse(guid, event string, data []byte) (resume.Delivery, error) {
	ignored := resume.Delivery{GUID: guid, Event: event}
	read := readerOf(event)
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if read == nil && jsontext.Value(data).IsValid(lenient) {
		ignored.Ignored = "not an event that Reprise uses"
		return ignored, nil
	}

	var p payload
	err := json.Unmarshal(data, &p, lenient)
	if err != nil && !jsontext.Value(data).IsValid(lenient) {
		return resume.Delivery{}, badRequest("the payload is not valid JSON: %v", err)
	}
	ignored.Action = ghjson.Storable(p.Action)
	d := ignored
	if err != nil {
		ignored.Ignored = "unexpected shape: " + ghjson.Storable(err.Error())
	} else {
		d.Installation = p.installation()
		ignored.Ignored = read(&p, &d)
	}
	if ignored.Ignored != "" {
		return ignored, nil
	}
	return d, nil
}

func (p *payload) installation() resume.Installation {
	owner, _, _ := strings.Cut(p.Repository.FullName, "/")
	account := p.Installation.Account
	return resume.Installation{ID: p.Installation.ID, Account: ghjson.Storable(cmp.Or(account.Login, account.Slug, owner))}
}

func readInstallation(p *payload, d *resume.Delivery) string {
	if p.Installation.ID <= 0 {
		return "no installation"
	}
	var status resume.BoardStatus
	switch p.Action {
	case "created":
		status = resume.BoardActive
	case "deleted":
		status, d.Installation.Status = resume.BoardUninstalled, resume.BoardUninstalled
	case "suspend":
		status, d.Installation.Status = resume.BoardSuspended, resume.BoardSuspended
	case "unsuspend":
		d.Installation.Status = resume.BoardActive
	}
	d.Repos = reposWith(status, p.Repositories)
	return ""
}

func readInstallationRepositories(p *payload, d *resume.Delivery) string {
	if p.Installation.ID <= 0 {
		return "no installation"
	}
	d.Repos = append(reposWith(resume.BoardActive, p.Added), reposWith(resume.BoardUninstalled, p.Removed)...)
	return ""
}

func reposWith(status resume.BoardStatus, listed []repository) []resume.Repo {
	var repos []resume.Repo
	for _, r := range listed {
		if r.valid() {
			repo := r.repo()
			repo.Status = status
			repos = append(repos, repo)
		}
	}
	return repos
}

func readRepository(p *payload, d *resume.Delivery) string {
	if !p.Repository.valid() {
		return "no repository"
	}
	repo := p.Repository.repo()
	switch p.Action {
	case "renamed", "transferred":
		repo.Renamed = true
	case "archived":
		repo.Status = resume.BoardArchived
	case "unarchived":
		repo.Status = resume.BoardActive
	case "deleted":
		repo.Status = resume.BoardDeleted
	}
	d.Repos = []resume.Repo{repo}
	return ""
}
