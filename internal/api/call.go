package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/auth"
)

// maxBodyBytes has room for the longest text with every byte escaped.
const maxBodyBytes = 2 << 20

var errCallerGone = errors.New("the caller has gone")

// call is one authenticated request.
type call struct {
	ctx       context.Context
	w         http.ResponseWriter
	r         *http.Request
	principal auth.Principal
	answered  bool // the status has been sent
}

func (c *call) param(name string) string { return mux.Vars(c.r)[name] }

func (c *call) query(name string) string { return strings.TrimSpace(c.r.URL.Query().Get(name)) }

// read decodes the request's body, which must be one JSON object with known fields.
func (c *call) read(into any) error { return c.readUpTo(maxBodyBytes, into) }

func (c *call) readUpTo(limit int64, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(c.w, c.r.Body, limit))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		}
	}
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problemf(http.StatusRequestEntityTooLarge, "The body is larger than %d bytes.", limit)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return invalidf("The field %s cannot be a JSON %.40s.", wrong.Field, wrong.Value)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return invalidf("The body must be one JSON object.")
	}
	return invalidf("The body is not the JSON that this route takes: %.200s.", strings.TrimPrefix(err.Error(), "json: "))
}

func (c *call) begin(status int, contentType string) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	c.answered = true
}

func (c *call) send(value any) error {
	if json.NewEncoder(c.w).Encode(value) != nil {
		return errCallerGone
	}
	return nil
}

func (c *call) reply(status int, value any) error {
	c.begin(status, "application/json")
	return c.send(value)
}

func (c *call) fail(problem *wire.Problem) {
	if problem.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	c.begin(problem.Status, "application/problem+json")
	_ = c.send(problem) // there is nobody left to tell
}

// checkSize refuses text past MaxTextBytes.
func checkSize(what, text string) error {
	if len(text) > wire.MaxTextBytes {
		return problemf(http.StatusRequestEntityTooLarge, "The %s has %d bytes. Shorten it to %d.", what, len(text), wire.MaxTextBytes)
	}
	return nil
}

// checkText also refuses text that says nothing.
func checkText(what, text string) error {
	if tidy(text) == "" {
		return invalidf("The %s is empty.", what)
	}
	return checkSize(what, text)
}

// tidy removes what editors add to text: a byte order mark, CRLF and outer space.
func tidy(text string) string { return strings.TrimSpace(plainLines(text)) }

// plainLines is tidy for text whose first line may be indented on purpose.
func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

// convert never returns nil, so that an empty list is [] in JSON.
func convert[From, To any](list []From, each func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = each(item)
	}
	return converted
}

// optional makes the empty string null in JSON.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func optionalTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}
