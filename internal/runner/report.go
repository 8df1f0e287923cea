package runner

import (
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxReasonBytes = 4 << 10
	maxNoteBytes   = 1 << 10
	maxNotes       = 20
)

var errShutdown = errors.New("the server is restarting")

// report is how a run ended, filled in as it goes, in words that its thread may see.
type report struct {
	resume.Ended
	cause error // of the failure

	logger  *slog.Logger
	journal *journal
	secrets *secrets
	hidden  [][2]string // what is replaced, and by what; the last goes first
	notes   []string

	mu    sync.Mutex
	later []string
}

func newReport(x *execution, lease resume.Lease) *report {
	r := &report{Ended: resume.Ended{Lease: lease}, logger: x.log, journal: x.journal, secrets: x.secrets}
	if remote, err := url.Parse(x.board.Remote); err == nil && remote.User != nil {
		r.hidden = append(r.hidden, [2]string{x.board.Remote, remote.Redacted()})
	}
	return r
}

// hideFolder keeps one of the server's folders out of the report. Name inner folders after outer ones.
func (r *report) hideFolder(path, name string) {
	if path != "" && filepath.Dir(path) != path {
		r.hidden = append(r.hidden, [2]string{path, name})
	}
}

func (r *report) hideSession(ref string) {
	if len(ref) >= redact.MinLength {
		r.hidden = append(r.hidden, [2]string{ref, "<session>"})
	}
}

// public returns text without secrets, the server's paths or the session's ref.
func (r *report) public(text string) string {
	text = r.secrets.Mask(agent.Printable(text)) // it may quote file names, which are any bytes
	for _, h := range slices.Backward(r.hidden) {
		text = strings.ReplaceAll(text, h[0], h[1])
	}
	return text
}

// failures are the agents' that the rules tell apart.
var failures = map[agent.FailureKind]resume.Failure{
	agent.LostSession: resume.SessionLost, agent.DamagedSession: resume.SessionDamaged, agent.RefusedSession: resume.SessionRefused,
	agent.UsageLimit: resume.UsageLimit, agent.ProviderDown: resume.ProviderDown,
}

// fail makes an error the run's failure.
func (r *report) fail(err error) {
	r.cause, r.Failure, r.Reason = err, resume.OtherFailure, clip.Head(r.public(err.Error()), maxReasonBytes)
	r.Pushed, r.NoChange, r.Unapproved, r.Why = nil, false, "", ""
	r.Proposal, r.BaseFails = nil, false
	if base, ok := errors.AsType[*workplace.BaseFailsError](err); ok {
		r.BaseFails, r.Why = true, r.public(base.Why)
	}
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failures[failure.Kind] != "" {
		r.Failure, r.RetryAt = failures[failure.Kind], failure.ResetAt
	}
	if unfinished, ok := errors.AsType[*worktree.UnfinishedError](err); ok {
		if len(unfinished.Conflicts) > 0 {
			r.Failure = resume.MergeConflict
		}
		r.Reason += ". All the work is kept: resume the task, and say what the agent should do"
	}
	if missing, ok := errors.AsType[*workplace.MissingFolderError](err); ok {
		r.Reason = clip.Head(r.secrets.Mask(agent.Printable(missing.Error())), maxReasonBytes)
	}
	switch {
	case errors.Is(err, errShutdown):
		r.Failure, r.Reason = resume.Shutdown, errShutdown.Error()
	case errors.Is(err, supervisor.ErrLeaseExpired):
		r.Failure, r.Reason = resume.Shutdown, "its runner lost touch with the database"
	}
	r.journal.Notice(r.Reason)
}

// note tells the thread and the run's log, once, what was left out or done unasked.
func (r *report) note(text string) {
	text = clip.Head(strings.Join(strings.Fields(r.public(text)), " "), maxNoteBytes)
	if slices.Contains(r.notes, text) {
		return
	}
	r.journal.Notice(text)
	r.notes = append(r.notes, text)
	if r.Notes = strings.Join(r.notes[:min(len(r.notes), maxNotes)], "\n"); len(r.notes) > maxNotes {
		r.Notes += "\nThe run's log has more such notes."
	}
}

// noteLater is note for what runs beside a turn. The notes wait for catchUp.
func (r *report) noteLater(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.later, text) {
		r.later = append(r.later, text)
	}
}

func (r *report) catchUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, text := range r.later {
		r.note(text)
	}
}

// warn is note for trouble that the operator should hear of too.
func (r *report) warn(what string, err error) {
	r.tellOperator(what, err)
	r.note(what + ": " + err.Error())
}

// log is warn for trouble that the thread need not know of.
func (r *report) log(what string, err error) {
	r.tellOperator(what, err)
	r.journal.Notice(what + ": " + r.public(err.Error()))
}

func (r *report) tellOperator(what string, err error) {
	r.logger.Warn(strings.ToLower(what[:1])+what[1:], "error", r.secrets.Mask(err.Error()))
}
