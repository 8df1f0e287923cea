package githubsim

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"

	"github.com/gorilla/mux"
)

// gitAccess is a request of git or Git LFS that has been let in.
type gitAccess struct {
	repo    *Repo
	by      *User    // nil for an anonymous reader
	env     []string // for git and its hook
	renamed bool     // the request used a former name
}

// PersonalToken returns a password with which git and Git LFS act as the person, under their roles.
func (s *Sim) PersonalToken(user *User) string {
	defer s.lock()()
	value := "ghp_" + rand.Text()
	s.userTokens[value] = user
	return value
}

// authorizeGit lets anyone read a public repository, unless they offer a bad token.
func (s *Sim) authorizeGit(r *http.Request, writing bool) (gitAccess, *refusal) {
	defer s.lock()()
	repo, renamed := s.findRepo(mux.Vars(r)["owner"], mux.Vars(r)["repo"])
	name, password, offered := r.BasicAuth()
	var by *User
	var sees, allowed, workflows bool
	switch t, person := s.liveToken(password), s.userTokens[password]; {
	case !offered && !writing && repo != nil && !repo.private:
		allowed = true
	case person != nil:
		by, sees, workflows = person, repo != nil && repo.roleOf(person) != None, true
		allowed = sees && (!writing || repo.roleOf(person).atLeast(Write))
	case t == nil || name != "x-access-token":
		return gitAccess{}, unauthorized("Invalid username or token.")
	case t.installation.suspended():
		return gitAccess{}, suspended()
	case s.now().Before(t.usableAt): // known, but not yet what it may do
		by = s.Bot
	default:
		by, sees, workflows = s.Bot, repo != nil && t.covers(repo), s.permits(t, "workflows", true)
		allowed = s.permits(t, "contents", writing) && (sees || !writing)
	}
	switch {
	case repo == nil || (repo.private && !sees):
		return gitAccess{}, &refusal{status: http.StatusNotFound, message: "Repository not found."}
	case !allowed:
		return gitAccess{}, forbidden(fmt.Sprintf("Permission to %s.git denied to %s.", repo.fullName(), by.Login))
	case writing && repo.archived:
		return gitAccess{}, forbidden("This repository was archived so it is read-only.")
	}
	return gitAccess{repo, by, slices.Concat(gitEnv(), repo.ruleEnv(), []string{fmt.Sprint("MAY_CHANGE_WORKFLOWS=", workflows)}), renamed}, nil
}
