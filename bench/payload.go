package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

const (
	webhookPath  = "/webhook"
	payloadBytes = 10 << 10

	issueTitle = "Add a login page"
	issueBody  = "People should be able to sign in with their email address. The form needs a link for a forgotten password."

	// A comment's id has as many digits as firstCommentID, so that it can be
	// overwritten in place.
	firstCommentID = 1_000_000_000
)

// pad brings a payload to payloadBytes. The stand-in's comments nearly have that size.
func pad(payload []byte) []byte {
	return slices.Concat(payload, bytes.Repeat([]byte(" "), max(payloadBytes-len(payload), 0)))
}

// A template is a whole HTTP request that can be made into the delivery of
// another comment in place. Its slices point into request.
type template struct {
	request, guid, signature, body []byte
	ids                            [][]byte // wherever the body has the comment's id
	mac                            hash.Hash
}

// idPlaceholder stands for a comment's id. Put it in the comment's text, and
// each delivery has a text of its own too.
func idPlaceholder() string { return strconv.Itoa(firstCommentID) }

func newTemplate(hook *githubsim.Webhook, commentID int64, secret string) *template {
	payload := pad(bytes.ReplaceAll(hook.Payload, fmt.Appendf(nil, `"id":%d,`, commentID), []byte(`"id":`+idPlaceholder()+`,`)))
	t := &template{mac: hmac.New(sha256.New, []byte(secret))}
	guid, signature := uuid.Nil.String(), strings.Repeat("f", 2*sha256.Size)
	t.request = fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"+
		"X-GitHub-Event: %s\r\nX-GitHub-Delivery: %s\r\nX-Hub-Signature-256: sha256=%s\r\n\r\n%s",
		webhookPath, len(payload), hook.Event, guid, signature, payload)
	t.guid, t.signature = occurrences(t.request, guid)[0], occurrences(t.request, signature)[0]
	t.body = t.request[len(t.request)-len(payload):]
	t.ids = occurrences(t.body, idPlaceholder())
	return t
}

func occurrences(data []byte, text string) (found [][]byte) {
	for {
		i := bytes.Index(data, []byte(text))
		if i < 0 {
			return found
		}
		found, data = append(found, data[i:i+len(text)]), data[i+len(text):]
	}
}

// delivery returns the signed request for the nth comment, valid until the next
// call. The same n gives the same bytes. GUIDs are scattered, which is the
// hardest order for an index.
func (t *template) delivery(n int64) []byte {
	for _, id := range t.ids {
		strconv.AppendInt(id[:0], firstCommentID+n, 10)
	}
	t.mac.Reset()
	t.mac.Write(t.body)
	sum := t.mac.Sum(nil)
	hex.Encode(t.signature, sum)
	copy(t.guid, uuid.UUID(sum).String())
	return t.request
}
