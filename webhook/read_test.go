package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
)

const secret = "It's a Secret to Everybody"

func signed(body, key string) *http.Request {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	r := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-GitHub-Event", "issue_comment")
	r.Header.Set("X-GitHub-Delivery", "guid-1")
	r.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	return r
}

func with(r *http.Request, header, value string) *http.Request {
	r.Header.Set(header, value)
	return r
}

func TestGitHubsPublishedSignatureVerifies(t *testing.T) {
	r := with(signed("Hello, World!", "other"), "X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
	if body, err := verifiedBody(r, secret, new(bytes.Buffer)); err != nil || string(body) != "Hello, World!" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestBodiesArriveWholeAtTheEdgesOfChunks(t *testing.T) {
	for _, size := range []int{0, chunkSize - 1, chunkSize, chunkSize + 1, 3 * chunkSize} {
		sent := strings.Repeat("0123456", size)[:size]
		r := signed(sent, secret)
		r.Body = io.NopCloser(iotest.HalfReader(r.Body))
		if body, err := verifiedBody(r, secret, new(bytes.Buffer)); err != nil || string(body) != sent {
			t.Errorf("of %d bytes, got %d and error %v", size, len(body), err)
		}
	}
}

func TestReadTakesJSONAndForms(t *testing.T) {
	const form = "application/x-www-form-urlencoded; charset=utf-8"
	for name, r := range map[string]*http.Request{
		"JSON":               signed(newComment, secret),
		"form":               with(signed("payload="+url.QueryEscape(newComment), secret), "Content-Type", form),
		"JSON called a form": with(signed(newComment, secret), "Content-Type", form),
	} {
		d, err := Read(r, secret)
		if err != nil || d.GUID != "guid-1" || d.Activity.Comment.Body != "@agent a+b & c" {
			t.Errorf("%s: got %+v, %v", name, d, err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	announced := signed("{}", secret)
	announced.ContentLength, announced.Body = maxBodyBytes+1, io.NopCloser(iotest.ErrReader(errors.New("must not be read")))
	streamed := signed(strings.Repeat(" ", maxBodyBytes+1), secret)
	streamed.ContentLength = -1
	cutOff := signed("{}", secret)
	cutOff.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	onlySHA1 := with(with(signed("{}", secret), "X-Hub-Signature-256", ""), "X-Hub-Signature", "sha1=00")

	for _, tc := range []struct {
		name, secret string
		r            *http.Request
		status       int
	}{
		{"no secret", "", signed("{}", ""), 401},
		{"other secret", secret, signed("{}", "other"), 401},
		{"only SHA-1", secret, onlySHA1, 401},
		{"short signature", secret, with(signed("{}", secret), "X-Hub-Signature-256", "sha256="), 401},
		{"announced as too large", secret, announced, 413},
		{"streamed past the cap", secret, streamed, 413},
		{"cut off", secret, cutOff, 400},
		{"broken JSON", secret, signed(`{"action":`, secret), 400},
		{"empty", secret, signed("", secret), 400},
		{"broken JSON of an unknown event", secret, with(signed("{", secret), "X-GitHub-Event", "star"), 400},
		{"no event", secret, with(signed("{}", secret), "X-GitHub-Event", ""), 400},
		{"form without payload", secret, with(signed("a=b", secret), "Content-Type", "application/x-www-form-urlencoded"), 400},
	} {
		_, err := Read(tc.r, tc.secret)
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != tc.status {
			t.Errorf("%s: got %#v, want status %d", tc.name, err, tc.status)
		}
	}
}

func TestADeliveryWithoutGUIDIsKnownByItsContent(t *testing.T) {
	guid := func(body string) string {
		d, err := Read(with(signed(body, secret), "X-GitHub-Delivery", ""), secret)
		if err != nil {
			t.Fatal(err)
		}
		return d.GUID
	}
	if first, repeat, other := guid(newComment), guid(newComment), guid("{}"); first != repeat || first == other {
		t.Errorf("got %q, %q and %q", first, repeat, other)
	}
}
