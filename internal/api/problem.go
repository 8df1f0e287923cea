package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func problemf(status int, format string, args ...any) *wire.Problem {
	return wire.NewProblem(status, fmt.Sprintf(format, args...))
}

func invalidf(format string, args ...any) *wire.Problem {
	return problemf(http.StatusBadRequest, format, args...)
}

// orMissing words store.ErrNotFound for the caller, and passes other errors on.
func orMissing(err error, format string, args ...any) error {
	if errors.Is(err, store.ErrNotFound) {
		return problemf(http.StatusNotFound, format, args...)
	}
	return err
}

// problemFor says what the caller is told. An error that was not worded for
// them goes to the log alone.
func (s *server) problemFor(c *call, err error) *wire.Problem {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*resume.Refusal](err); ok {
		return problemf(refusalStatus(refusal.Kind), "%s", refusal.Message)
	}
	switch _, limited := github.WaitUntil(err); {
	case errors.Is(err, auth.ErrUnauthenticated):
		return problemf(http.StatusUnauthorized, "A valid token is needed. Send it as Authorization: Bearer TOKEN.")
	case errors.Is(err, auth.ErrTooManyAttempts):
		c.w.Header().Set("Retry-After", fmt.Sprint(auth.AttemptGap.Seconds()))
		return problemf(http.StatusTooManyRequests, "Too many wrong tokens have come from this address. Try again in %s.", auth.AttemptGap)
	case errors.Is(err, auth.ErrCSRF):
		return problemf(http.StatusForbidden, "The request did not come from this server's dashboard. Reload the page and try again.")
	case errors.Is(err, store.ErrNotFound):
		return problemf(http.StatusNotFound, "It no longer exists.")
	case c.ctx.Err() != nil:
		return problemf(http.StatusServiceUnavailable, "The request was cut short. Try again.")
	case limited || github.IsTransient(err):
		s.Log.Warn("GitHub cannot answer", "path", c.r.URL.Path, "error", err)
		return problemf(http.StatusServiceUnavailable, "GitHub cannot answer just now. Try again later.")
	}
	s.Log.Error("an API request failed", "method", c.r.Method, "path", c.r.URL.Path, "error", err)
	return problemf(http.StatusInternalServerError, "The server failed. Its log has the cause.")
}

func refusalStatus(kind resume.RefusalKind) int {
	switch kind {
	case resume.Invalid:
		return http.StatusBadRequest
	case resume.Forbidden:
		return http.StatusForbidden
	default:
		return http.StatusConflict
	}
}
