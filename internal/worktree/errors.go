package worktree

import (
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
)

// UnfinishedError means that the work cannot be published as it stands, and that the agent can mend that.
type UnfinishedError struct {
	Kind      string // tells one such problem from another
	What      string // for people and the agent
	Remedy    string // for the agent
	Conflicts []string
}

func (e *UnfinishedError) Error() string {
	if len(e.Conflicts) > 0 {
		return fmt.Sprintf("%s, and that is in conflict with the task's work in %s", e.What, folder.Names(e.Conflicts))
	}
	return e.What
}

// ForAgent says the problem and what to do about it.
func (e *UnfinishedError) ForAgent() string { return sentence(e.Error()) + " " + e.Remedy }

// ApprovalError means that pushing Head would undo something that people did.
type ApprovalError struct {
	Head string
	Why  string
}

func (e *ApprovalError) Error() string { return e.Why }

// SecretError means that nothing was pushed, because the work holds a known secret.
type SecretError struct {
	Where string // never the secret itself
}

func (e *SecretError) Error() string {
	return fmt.Sprintf("nothing was pushed: %s holds a secret, which must be removed from every unpushed commit", e.Where)
}

func sentence(text string) string {
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

// short abbreviates a commit for a message.
func short(id string) string { return id[:min(len(id), 12)] }
