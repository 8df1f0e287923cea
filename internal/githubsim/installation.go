package githubsim

import (
	"maps"
	"slices"
	"time"
)

type installation struct {
	id          int64
	account     *User
	createdAt   time.Time
	suspendedAt time.Time
	declined    []string // permissions of the App's
	used        int      // of the rate limit
	resetAt     time.Time

	searches      int
	searchResetAt time.Time
}

func (s *Sim) findInstallation(id int64) *installation {
	return find(s.installations, func(i *installation) bool { return i.id == id })
}

func (s *Sim) reposOf(inst *installation) []*Repo {
	return filter(s.repos, func(r *Repo) bool { return r.installation == inst })
}

// InstallationID returns the id of the installation that covers the repository, or 0.
func (r *Repo) InstallationID() int64 {
	defer r.sim.lock()()
	if r.installation == nil {
		return 0
	}
	return r.installation.id
}

// Install gives the App the repository, installing it on the owner's account if need be.
func (r *Repo) Install() {
	defer r.sim.change()()
	r.sim.install(r.Owner, r)
}

func (s *Sim) install(account *User, repos ...*Repo) *installation {
	repos = filter(repos, func(r *Repo) bool { return r.installation == nil })
	inst := find(s.installations, func(i *installation) bool { return i.account == account })
	isNew := inst == nil
	if isNew {
		inst = &installation{id: s.newID(), account: account, createdAt: s.stamp()}
		s.installations = append(s.installations, inst)
	}
	for _, repo := range repos {
		repo.installation = inst
	}
	if isNew {
		s.emitInstallation(inst, "installation", payload{Action: "created", Repositories: each(repos, (*Repo).briefJSON)})
	} else if len(repos) > 0 {
		s.emitRepositories(inst, "added", repos, nil)
	}
	return inst
}

// RemoveFromInstallation takes this one repository away from the App.
func (r *Repo) RemoveFromInstallation() {
	defer r.sim.change()()
	if inst := r.installation; inst != nil {
		r.installation = nil
		r.sim.emitRepositories(inst, "removed", nil, []*Repo{r})
	}
}

// Uninstall removes the App from the owner's account, and so from all its repositories.
func (r *Repo) Uninstall() {
	s := r.sim
	defer s.change()()
	inst := r.installation
	if inst == nil {
		return
	}
	repos := s.reposOf(inst)
	for _, repo := range repos {
		repo.installation = nil
	}
	s.installations = slices.DeleteFunc(s.installations, func(i *installation) bool { return i == inst })
	s.emitInstallation(inst, "installation", payload{Action: "deleted", Repositories: each(repos, (*Repo).briefJSON)})
}

// DeleteApp deletes the App with its installations, until a manifest creates it afresh.
func (s *Sim) DeleteApp() {
	defer s.change()()
	s.registration.deleted, s.registration.webhookURL, s.installations = true, "", nil
	for _, repo := range s.repos {
		repo.installation = nil
	}
}

// Decline leaves the installation on the owner's account without some of the App's permissions.
func (r *Repo) Decline(permissions ...string) {
	defer r.sim.change()()
	r.installation.declined = permissions
}

func (s *Sim) granted(inst *installation) map[string]string {
	granted := maps.Clone(s.registration.permissions)
	maps.DeleteFunc(granted, func(name, _ string) bool { return slices.Contains(inst.declined, name) })
	return granted
}

// Suspend suspends the installation on the owner's account.
func (r *Repo) Suspend() {
	defer r.sim.change()()
	r.setSuspended("suspend", r.sim.stamp())
}

// Unsuspend undoes Suspend.
func (r *Repo) Unsuspend() {
	defer r.sim.change()()
	r.setSuspended("unsuspend", time.Time{})
}

func (r *Repo) setSuspended(action string, at time.Time) {
	if inst := r.installation; inst != nil {
		inst.suspendedAt = at
		r.sim.emitInstallation(inst, "installation", payload{Action: action})
	}
}

func (i *installation) suspended() bool { return !i.suspendedAt.IsZero() }
