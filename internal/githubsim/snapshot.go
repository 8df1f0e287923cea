package githubsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const snapshotFile = "github.json"

// A snapshot is kept in released fixtures, so its fields are never renamed. It names users and labels.
type snapshot struct {
	LastID int64
	Users  []*User
	Repos  []repoSnapshot
}

type repoSnapshot struct {
	ID, InstallationID int64
	Owner, Name        string
	Fork               bool
	CreatedAt          time.Time
	Roles              map[string]Role
	Labels             map[string]int64
	Issues             []issueSnapshot
	Comments           []commentSnapshot
}

type issueSnapshot struct {
	ID                             int64
	Author, Title, Body            string
	Labels                         []string
	CreatedAt, UpdatedAt, ClosedAt time.Time
	Pull                           *pullSnapshot
}

type pullSnapshot struct {
	ID, HeadRepoID               int64
	Head, Base, HeadSHA, BaseSHA string
}

type commentSnapshot struct {
	ID                   int64
	Issue                int
	Author, Body         string
	CreatedAt, UpdatedAt time.Time
}

// Save writes the accounts, repositories, items and conversations into dir.
// It leaves out all else, such as reviews, reactions, checks and the log of deliveries.
func (s *Sim) Save(dir string) error {
	defer s.lock()()
	for _, repo := range s.repos {
		if _, err := repo.git("", "bundle", "create", repo.bundleIn(dir), "--all"); err != nil {
			return err
		}
	}
	data, err := json.Marshal(snapshot{LastID: s.lastID, Users: s.users, Repos: each(s.repos, (*Repo).snapshot)})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, snapshotFile), data, 0o600)
}

func (r *Repo) bundleIn(dir string) string { return filepath.Join(dir, fmt.Sprintf("%d.bundle", r.ID)) }

func (r *Repo) snapshot() repoSnapshot {
	saved := repoSnapshot{
		ID: r.ID, Owner: r.Owner.Login, Name: r.name, Fork: r.fork, CreatedAt: r.createdAt,
		Roles: map[string]Role{}, Labels: map[string]int64{}, Issues: each(r.issues, (*Issue).snapshot),
	}
	if r.installation != nil {
		saved.InstallationID = r.installation.id
	}
	for user, role := range r.roles {
		saved.Roles[user.Login] = role
	}
	for _, l := range r.labels {
		saved.Labels[l.name] = l.id
	}
	for _, c := range filter(r.comments, func(c *Comment) bool { return c.review == nil }) {
		saved.Comments = append(saved.Comments, commentSnapshot{c.ID, c.issue.Number, c.Author.Login, c.body, c.createdAt, c.updatedAt})
	}
	return saved
}

func (i *Issue) snapshot() issueSnapshot {
	saved := issueSnapshot{
		ID: i.ID, Author: i.Author.Login, Title: i.title, Body: i.body, Labels: each(i.labels, func(l *label) string { return l.name }),
		CreatedAt: i.createdAt, UpdatedAt: i.updatedAt, ClosedAt: i.closedAt,
	}
	if p := i.pull; p != nil {
		saved.Pull = &pullSnapshot{p.pullID, p.HeadRepo.ID, p.Head, p.Base, p.headSHA, p.baseSHA}
	}
	return saved
}

// Load replaces all accounts and repositories with those that Save wrote into dir, which it returns oldest first.
func (s *Sim) Load(dir string) ([]*Repo, error) {
	defer s.change()()
	var saved snapshot
	data, err := os.ReadFile(filepath.Join(dir, snapshotFile))
	if err := errors.Join(err, json.Unmarshal(data, &saved)); err != nil {
		return nil, err
	}
	s.lastID, s.users, s.repos, s.installations = saved.LastID, saved.Users, nil, nil
	s.Bot = s.findUser(s.Bot.Login)
	for _, repo := range saved.Repos {
		if err := s.loadRepo(repo, dir); err != nil {
			return nil, err
		}
	}
	for i, repo := range s.repos {
		repo.loadItems(saved.Repos[i])
	}
	return s.repos, nil
}

func (s *Sim) loadRepo(saved repoSnapshot, dir string) error {
	r := &Repo{ID: saved.ID, Owner: s.findUser(saved.Owner), sim: s, name: saved.Name, fork: saved.Fork, createdAt: saved.CreatedAt, roles: map[*User]Role{}}
	s.repos = append(s.repos, r)
	if r.installation = s.findInstallation(saved.InstallationID); r.installation == nil && saved.InstallationID != 0 {
		r.installation = &installation{id: saved.InstallationID, account: r.Owner, createdAt: r.createdAt}
		s.installations = append(s.installations, r.installation)
	}
	for login, role := range saved.Roles {
		r.roles[s.findUser(login)] = role
	}
	for name, id := range saved.Labels {
		r.labels = append(r.labels, &label{id: id, name: name, color: "ededed"})
	}
	if err := errors.Join(os.RemoveAll(r.Dir()), r.initGit()); err != nil {
		return err
	}
	_, err := r.git("", "fetch", "--quiet", r.bundleIn(dir), "refs/*:refs/*")
	return err
}

func (r *Repo) loadItems(saved repoSnapshot) {
	for n, item := range saved.Issues {
		issue := &Issue{
			ID: item.ID, Number: n + 1, Repo: r, Author: r.sim.findUser(item.Author), title: item.Title, body: item.Body,
			labels:    each(item.Labels, r.label),
			createdAt: item.CreatedAt, updatedAt: item.UpdatedAt, closedAt: item.ClosedAt,
		}
		if p := item.Pull; p != nil {
			head := find(r.sim.repos, func(other *Repo) bool { return other.ID == p.HeadRepoID })
			issue.pull = &PullRequest{Issue: issue, HeadRepo: head, Head: p.Head, Base: p.Base, pullID: p.ID, headSHA: p.HeadSHA, baseSHA: p.BaseSHA}
		}
		r.issues = append(r.issues, issue)
	}
	for _, c := range saved.Comments {
		r.comments = append(r.comments, &Comment{
			ID: c.ID, Author: r.sim.findUser(c.Author), sim: r.sim, issue: r.issues[c.Issue-1], body: c.Body, createdAt: c.CreatedAt, updatedAt: c.UpdatedAt,
		})
	}
}
