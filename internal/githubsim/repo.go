package githubsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// DefaultBranch is every repository's default branch.
const DefaultBranch = "main"

// Role is a person's access to a repository.
type Role string

// GitHub's roles. None takes a role away.
const (
	None     Role = ""
	Read     Role = "read"
	Triage   Role = "triage"
	Write    Role = "write"
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

func (r Role) atLeast(other Role) bool {
	order := []Role{None, Read, Triage, Write, Maintain, Admin}
	return slices.Index(order, r) >= slices.Index(order, other)
}

// Repo is a repository. It is public until SetPrivate.
type Repo struct {
	ID    int64
	Owner *User

	sim          *Sim
	name         string
	formerNames  []string
	fork         bool
	private      bool
	archived     bool
	pullsOff     bool
	createdAt    time.Time
	installation *installation
	roles        map[*User]Role
	outsiders    []*User // those with a role who are no members of the owner
	protected    []string
	rules        branchRules
	labels       []*label
	issues       []*Issue // by number, from 1
	comments     []*Comment
	events       []issueEvent
	checkRuns    []*checkRun
	statuses     []*commitStatus
}

type label struct {
	id                       int64
	name, color, description string
}

// AddRepo makes "owner/name" with one commit, and installs the App on it.
// An owner that does not exist yet becomes an organisation.
func (s *Sim) AddRepo(fullName string, files Files) (*Repo, error) {
	defer s.change()()
	owner, name, ok := strings.Cut(fullName, "/")
	if !ok || owner == "" || name == "" {
		return nil, fmt.Errorf("adding repository %q: want owner/name", fullName)
	}
	repo, err := s.newRepo(s.account(owner, "Organization"), name)
	if err != nil {
		return nil, err
	}
	if _, err := repo.commit(repo.Owner, DefaultBranch, "Initial commit", files); err != nil {
		return nil, err
	}
	if !s.opts.NotInstalled {
		s.install(repo.Owner, repo)
	}
	return repo, nil
}

// Fork copies the repository to a person's account, where the App is not installed.
func (r *Repo) Fork(owner *User) (*Repo, error) {
	defer r.sim.change()()
	fork, err := r.sim.newRepo(owner, r.name)
	if err != nil {
		return nil, err
	}
	fork.fork = true
	if err := fork.shareLFS(r); err != nil {
		return nil, err
	}
	_, err = fork.git("", "fetch", "--quiet", r.Dir(), "refs/heads/*:refs/heads/*")
	return fork, err
}

func (s *Sim) newRepo(owner *User, name string) (*Repo, error) {
	if existing, renamed := s.findRepo(owner.Login, name); existing != nil && !renamed {
		return nil, fmt.Errorf("adding repository %s: it exists already", existing.fullName())
	}
	repo := &Repo{ID: s.newID(), Owner: owner, sim: s, name: name, createdAt: s.stamp(), roles: map[*User]Role{owner: Admin}}
	if err := repo.initGit(); err != nil {
		return nil, err
	}
	s.repos = append(s.repos, repo)
	return repo, nil
}

// findRepo prefers a repository that has the name now to one that had it.
func (s *Sim) findRepo(owner, name string) (repo *Repo, renamed bool) {
	owned := filter(s.repos, func(r *Repo) bool { return strings.EqualFold(r.Owner.Login, owner) })
	if repo := find(owned, func(r *Repo) bool { return strings.EqualFold(r.name, name) }); repo != nil {
		return repo, false
	}
	repo = find(owned, func(r *Repo) bool { return slices.Contains(r.formerNames, strings.ToLower(name)) })
	return repo, repo != nil
}

// Name returns the repository's name, without its owner.
func (r *Repo) Name() string {
	defer r.sim.lock()()
	return r.name
}

// FullName returns "owner/name".
func (r *Repo) FullName() string {
	defer r.sim.lock()()
	return r.fullName()
}

func (r *Repo) fullName() string { return r.Owner.Login + "/" + r.name }

// AddMember gives a person, made if need be, a role in place of any other.
func (r *Repo) AddMember(login string, role Role) *User {
	user := r.sim.AddUser(login)
	defer r.sim.change()()
	r.roles[user] = role
	return user
}

// AddOutsideCollaborator is AddMember for a person who does not belong to the owning organisation.
func (r *Repo) AddOutsideCollaborator(login string, role Role) *User {
	user := r.AddMember(login, role)
	defer r.sim.change()()
	r.outsiders = append(r.outsiders, user)
	return user
}

func (s *Sim) belongsTo(account, user *User) bool {
	return user == account || account.Type == "Organization" && slices.ContainsFunc(s.repos, func(r *Repo) bool {
		return r.Owner == account && r.roles[user] != None && !slices.Contains(r.outsiders, user)
	})
}

func (r *Repo) roleOf(user *User) Role {
	if r.roles[user] == None && !r.private {
		return Read
	}
	return r.roles[user]
}

// Rename changes the name. The old one redirects until it is used again.
func (r *Repo) Rename(by *User, name string) {
	defer r.sim.change()()
	changes := &changesJSON{Repository: &renameJSON{Name: fromJSON{r.name}}}
	r.formerNames = append(r.formerNames, strings.ToLower(r.name))
	r.name = name
	r.emit("repository", by, payload{Action: "renamed", Changes: changes})
}

// Archive makes the repository read-only.
func (r *Repo) Archive(by *User) {
	defer r.sim.change()()
	r.archived = true
	r.emit("repository", by, payload{Action: "archived"})
}

// SwitchOffPullRequests makes every API route under /pulls answer 404.
func (r *Repo) SwitchOffPullRequests() {
	defer r.sim.change()()
	r.pullsOff = true
}

// SetPrivate hides the repository from those without a role.
func (r *Repo) SetPrivate(by *User) {
	defer r.sim.change()()
	r.private = true
	r.emit("repository", by, payload{Action: "privatized"})
}

// Labels returns the names of the labels that the repository defines.
func (r *Repo) Labels() []string {
	defer r.sim.lock()()
	return labelNames(r.labels)
}

func labelNames(labels []*label) []string {
	return each(labels, func(l *label) string { return l.name })
}

func findLabel(labels []*label, name string) *label {
	return find(labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

// label returns the label of that name, made if need be.
func (r *Repo) label(name string) *label {
	l := findLabel(r.labels, name)
	if l == nil {
		l = &label{id: r.sim.newID(), name: name, color: "ededed"}
		r.labels = append(r.labels, l)
	}
	return l
}
