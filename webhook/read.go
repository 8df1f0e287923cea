// Package webhook verifies GitHub's deliveries and puts them in our terms.
package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/reprise-bot/reprise/resume"
)

const (
	maxBodyBytes = 25 << 20 // GitHub sends nothing larger
	maxPooled    = 64 << 10 // a larger buffer is not kept for reuse
	maxNameBytes = 100      // of a delivery's GUID or an event's name
)

// buffers spares the collector, since a body is a delivery's largest allocation.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Error is why a delivery was refused. Its text is safe to send back.
type Error struct {
	Status int // 400, 401 or 413
	Reason string
}

func (e *Error) Error() string { return e.Reason }

func badRequest(format string, args ...any) error {
	return &Error{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func unauthorized(reason string) error { return &Error{http.StatusUnauthorized, reason} }

func tooLarge() error {
	return &Error{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d MB", maxBodyBytes>>20)}
}

// Read checks a request's SHA-256 signature and then parses its JSON or form
// body. An empty secret refuses every request. Every error is an [*Error].
func Read(r *http.Request, secret string) (resume.Delivery, error) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Reset(); buffer.Cap() <= maxPooled {
			buffers.Put(buffer)
		}
	}()
	body, err := verifiedBody(r, secret, buffer)
	if err != nil {
		return resume.Delivery{}, err
	}
	payload, err := payloadOf(body, r.Header.Get("Content-Type"))
	if err != nil {
		return resume.Delivery{}, err
	}
	event, guid := r.Header.Get("X-GitHub-Event"), r.Header.Get("X-GitHub-Delivery")
	if !isName(event) {
		return resume.Delivery{}, badRequest("X-GitHub-Event is missing or is not an event's name")
	}
	if !isName(guid) {
		// A relay may drop the header. A repeat must still be known as one.
		guid = fmt.Sprintf("%s-%x", event, sha256.Sum256(payload))
	}
	return Parse(guid, event, payload)
}

// verifiedBody refuses what it can before reading anything.
func verifiedBody(r *http.Request, secret string, body *bytes.Buffer) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, tooLarge()
	}
	if secret == "" {
		return nil, unauthorized("this server has no webhook secret: set github.webhook_secret")
	}
	digits, ok := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !ok || err != nil || len(signature) != sha256.Size {
		return nil, unauthorized("X-Hub-Signature-256 is missing or malformed: give the App a webhook secret")
	}

	var unverified spool
	defer unverified.free()
	if err := unverified.fill(http.MaxBytesReader(nil, r.Body, maxBodyBytes)); err != nil {
		if _, past := errors.AsType[*http.MaxBytesError](err); past {
			return nil, tooLarge()
		}
		return nil, badRequest("reading the body: %v", err)
	}
	mac := hmac.New(sha256.New, []byte(secret))
	unverified.copyTo(mac)
	if !hmac.Equal(mac.Sum(nil), signature) {
		return nil, unauthorized("the signature does not match: the App and github.webhook_secret must have the same secret")
	}
	body.Grow(unverified.size)
	unverified.copyTo(body)
	return body.Bytes(), nil
}

func payloadOf(body []byte, contentType string) ([]byte, error) {
	// curl calls any body a form unless it is told otherwise.
	mediaType, _, _ := mime.ParseMediaType(contentType)
	if mediaType != "application/x-www-form-urlencoded" || bytes.HasPrefix(body, []byte("{")) {
		return body, nil
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || !form.Has("payload") {
		return nil, badRequest("the form has no readable payload field")
	}
	return []byte(form.Get("payload")), nil
}

// isName vets a header, which the signature does not cover.
func isName(s string) bool {
	return s != "" && len(s) <= maxNameBytes && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
