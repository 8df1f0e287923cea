package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

const maxReasonBytes = 4 << 10

// Why work is ended from outside.
var (
	errCancelled   = errors.New("the run was stopped")
	errShutdown    = errors.New("the server is restarting")
	errAsked       = errors.New("the agent asked a question")
	errEndedByPlan = errors.New("the task's process cannot run")
)

// plainError is a reason that names a path on purpose.
type plainError string

func (e plainError) Error() string { return string(e) }

// fail turns an error into the run's reported failure. The log gets all of it.
func (x *execution) fail(err error) {
	x.report.Failure, x.report.Reason = resume.OtherFailure, x.reason(err)
	x.report.Pushed, x.report.NoChange, x.report.Unapproved = nil, false, ""
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		switch failure.Kind {
		case agent.LostSession:
			x.report.Failure = resume.SessionLost
		case agent.DamagedSession:
			x.report.Failure = resume.SessionDamaged
		case agent.UsageLimit:
			x.report.Failure, x.report.RetryAt = resume.UsageLimit, failure.ResetAt
		}
	}
	if _, ok := errors.AsType[*worktree.ConflictError](err); ok {
		x.report.Failure = resume.MergeConflict
		x.report.Reason += "; both sides are kept, and the agent resolves the conflict when you resume"
	}
	switch {
	case errors.Is(err, errShutdown):
		x.report.Failure, x.report.Reason = resume.Shutdown, errShutdown.Error()
	case errors.Is(err, supervisor.ErrLeaseExpired):
		x.report.Failure, x.report.Reason = resume.Shutdown, "its runner lost touch with the database"
	}
	x.cause = err
	x.journal.notice("%s", x.report.Reason)
}

func wouldNotLoad(err error) bool {
	failure, ok := errors.AsType[*agent.Failure](err)
	return ok && (failure.Kind == agent.LostSession || failure.Kind == agent.DamagedSession)
}

// reason is an error as the thread may see it: without secrets, the server's paths or the session's ref.
func (x *execution) reason(err error) string {
	text := x.secrets.mask(agent.Printable(err.Error())) // it may quote file names, which are any bytes
	if _, plain := errors.AsType[plainError](err); plain {
		return clip(text, maxReasonBytes)
	}
	for _, place := range []struct{ path, name string }{
		{x.session.Dir, "."}, {x.session.Home, "~"}, {x.config.DataDir, "<data_dir>"}, {x.getenv("HOME"), "~"},
	} {
		if filepath.Dir(place.path) != place.path && place.path != "" {
			text = strings.ReplaceAll(text, place.path, place.name)
		}
	}
	if remote, err := url.Parse(x.board.Remote); err == nil && remote.User != nil {
		text = strings.ReplaceAll(text, x.board.Remote, remote.Redacted())
	}
	if len(x.session.Ref) >= redact.MinLength {
		text = strings.ReplaceAll(text, x.session.Ref, "<session>")
	}
	return clip(text, maxReasonBytes)
}

// warn tells the operator and the run's log of trouble that does not fail the run.
func (x *execution) warn(what string, err error) {
	x.log.Warn(strings.ToLower(what[:1])+what[1:], "error", x.secrets.mask(err.Error()))
	x.journal.add(noticeLine, fmt.Sprintf("%s: %s", what, x.reason(err)))
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
