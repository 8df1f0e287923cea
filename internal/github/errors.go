package github

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// ErrNoApp is the error of every call that needs an App while there is none.
var ErrNoApp = errors.New("no GitHub App is set up: create one in the dashboard, or set github.app_id and github.private_key_file")

// WaitError says that the call had no effect and may be made again at Until.
type WaitError struct {
	Until  time.Time
	Reason string
}

func (e *WaitError) Error() string {
	return fmt.Sprintf("%s: waiting until %s", e.Reason, e.Until.UTC().Format(time.RFC3339))
}

// TransientError says that trying again may work. A write may have taken effect all the same.
type TransientError struct{ Err error }

func (e *TransientError) Error() string { return e.Err.Error() }
func (e *TransientError) Unwrap() error { return e.Err }

// Cause names why a call cannot succeed.
type Cause string

// The causes of a [PermanentError].
const (
	Locked            Cause = "locked"
	Archived          Cause = "archived"
	Deleted           Cause = "deleted"
	NotFound          Cause = "not_found"
	Suspended         Cause = "suspended"
	Uninstalled       Cause = "uninstalled"
	MissingPermission Cause = "missing_permission"
	AlreadyExists     Cause = "already_exists"
	TooLarge          Cause = "too_large"
	NoSuchHead        Cause = "no_such_head" // also said, in passing, of a branch that was only just pushed
	Refused           Cause = "refused"
)

// PermanentError says that the call will fail until a person changes something.
type PermanentError struct {
	Cause  Cause
	Reason string // fit to show to a person

	accepted string // the permissions that would have done, in GitHub's notation
}

func (e *PermanentError) Error() string { return e.Reason }

// WaitUntil reports whether err is a rate limit, and when it ends.
func WaitUntil(err error) (time.Time, bool) {
	if wait, ok := errors.AsType[*WaitError](err); ok {
		return wait.Until, true
	}
	return time.Time{}, false
}

// Permanent reports whether trying again is pointless, and why.
func Permanent(err error) (reason string, ok bool) {
	if permanent, ok := errors.AsType[*PermanentError](err); ok {
		return permanent.Reason, true
	}
	return "", false
}

// IsTransient reports whether the call should be tried again after a backoff.
func IsTransient(err error) bool {
	_, ok := errors.AsType[*TransientError](err)
	return ok
}

// CauseOf returns the cause of a permanent error, and "" for any other.
func CauseOf(err error) Cause {
	if permanent, ok := errors.AsType[*PermanentError](err); ok {
		return permanent.Cause
	}
	return ""
}

// IsNotFound reports whether the thing asked for is absent, deleted or hidden from the App.
func IsNotFound(err error) bool {
	cause := CauseOf(err)
	return cause == NotFound || cause == Deleted
}

var errUnauthorized = errors.New("GitHub refused the credentials (check the App's id and key, and this machine's clock)")

// IsUnauthorized reports whether GitHub refused the App's signature or a token.
func IsUnauthorized(err error) bool { return errors.Is(err, errUnauthorized) }

var errTooQuick = errors.New("GitHub wants more time between writes")

// classify sorts a failure that is not a rate limit.
func classify(err error) error {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return &TransientError{err}
	}
	status, message := refusal.Response.StatusCode, refusalMessage(refusal)
	says := func(words string) bool { return strings.Contains(strings.ToLower(message), words) }
	forbidden := status == http.StatusForbidden
	switch {
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return &TransientError{fmt.Errorf("GitHub answered %d: %s", status, message)}
	case status == http.StatusUnauthorized:
		// Work must outlast a key that is being replaced, or a clock that is being set.
		return &TransientError{fmt.Errorf("%w: %s", errUnauthorized, message)}
	case isTooQuick(err):
		return &TransientError{errTooQuick}
	case status == http.StatusNotFound:
		return &PermanentError{Cause: NotFound, Reason: "it does not exist on GitHub, or the App cannot see it"}
	case status == http.StatusGone:
		return &PermanentError{Cause: Deleted, Reason: "it is gone from GitHub: " + message}
	case forbidden && says("suspended"):
		return &PermanentError{Cause: Suspended, Reason: "the App's installation is suspended"}
	case forbidden && says("archived"):
		return &PermanentError{Cause: Archived, Reason: "the repository is archived, so it is read-only"}
	case says("is locked"):
		return &PermanentError{Cause: Locked, Reason: "the conversation is locked"}
	case forbidden && says("not accessible by integration"):
		needed := refusal.Response.Header.Get("X-Accepted-GitHub-Permissions")
		return &PermanentError{Cause: MissingPermission, Reason: strings.TrimSuffix("the App lacks a permission: "+needed, ": "), accepted: needed}
	case says("permissions requested are not granted"):
		return &PermanentError{Cause: MissingPermission, Reason: "the App lacks a permission: " + message}
	case status == http.StatusUnprocessableEntity && says("pagination"):
		return &PermanentError{Cause: TooLarge, Reason: "GitHub lists no further: " + message}
	case says("head invalid"), says("no commits between"):
		return &PermanentError{Cause: NoSuchHead, Reason: "GitHub finds nothing to merge on the branch: " + message}
	case says("already_exists"), says("already exists"):
		return &PermanentError{Cause: AlreadyExists, Reason: "GitHub has it already: " + message}
	default:
		return &PermanentError{Cause: Refused, Reason: fmt.Sprintf("GitHub answered %d: %s", status, message)}
	}
}

func refusalMessage(refusal *gh.ErrorResponse) string {
	message := refusal.Message
	if message == "" {
		message = http.StatusText(refusal.Response.StatusCode)
	}
	for _, detail := range refusal.Errors {
		if detail.Message != "" {
			message += "; " + detail.Message
		} else {
			message += "; " + detail.Field + " " + detail.Code
		}
	}
	return message
}

// isTooQuick reports whether GitHub refused a write for following others too closely, which it does with a 422.
func isTooQuick(err error) bool {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok || refusal.Response.StatusCode != http.StatusUnprocessableEntity {
		return false
	}
	return strings.Contains(refusalMessage(refusal), "submitted too quickly") ||
		slices.ContainsFunc(refusal.Errors, func(detail gh.Error) bool { return detail.Code == "abuse" })
}
