package githubsim

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
)

const (
	deliveryTimeout = 10 * time.Second
	firstDeliveryID = 3_800_000_000_000_000_001 // 19 digits, which no float64 holds

	// deliveryIDStride scatters the ids, since nothing promises that they rise. It is odd, so none repeats.
	deliveryIDStride = 2_654_435_761
)

// Webhook is one event, however often it is delivered.
type Webhook struct {
	GUID    string
	Event   string
	Action  string
	Payload []byte

	installationID, repositoryID int64
}

// Delivery is one attempt to send a webhook, as the App's log has it.
type Delivery struct {
	*Webhook
	ID         int64
	Status     int // the receiver's; 0 if it was dropped or no connection was made
	Redelivery bool

	at time.Time
}

// WebhookFaults gives the chance, from 0 to 1, of each mishap for each webhook.
type WebhookFaults struct {
	Drop    float64 // logged as failed, never sent
	Repeat  float64 // sent twice
	Reorder float64 // overtakes some of those not yet sent
}

type hookQueue struct {
	all     []*Webhook
	pending []outgoing
	sending bool
	holding bool
	held    []*Webhook
	faults  WebhookFaults
	log     []Delivery
	logged  map[*Webhook]bool
	count   int64 // of deliveries ever logged
}

type outgoing struct {
	*Webhook
	drop bool
}

// SetWebhookURL sets where webhooks go. While it is "", none is sent or logged.
func (s *Sim) SetWebhookURL(url string) {
	defer s.change()()
	s.registration.webhookURL = url
}

// SetWebhookFaults applies to the webhooks of later actions.
func (s *Sim) SetWebhookFaults(faults WebhookFaults) {
	defer s.lock()()
	s.hooks.faults = faults
}

// Hold keeps back the webhooks of later actions, until Unhold.
func (s *Sim) Hold() {
	defer s.lock()()
	s.hooks.holding = true
}

// Unhold ends Hold and returns what it kept back, unsent. Deliver them in any order, or never.
func (s *Sim) Unhold() []*Webhook {
	defer s.lock()()
	held := s.hooks.held
	s.hooks.holding, s.hooks.held = false, nil
	return held
}

// Deliver queues webhooks in the order given, whether or not they were sent before.
func (s *Sim) Deliver(hooks ...*Webhook) {
	defer s.change()()
	for _, hook := range hooks {
		s.hooks.pending = append(s.hooks.pending, outgoing{Webhook: hook})
	}
}

// Flush waits until every queued webhook has been answered or has failed.
func (s *Sim) Flush(ctx context.Context) error {
	return s.Wait(ctx, func() bool {
		defer s.lock()()
		return len(s.hooks.pending) == 0 && !s.hooks.sending
	})
}

// Webhooks returns every event so far, sent or not, oldest first.
func (s *Sim) Webhooks() []*Webhook {
	defer s.lock()()
	return slices.Clone(s.hooks.all)
}

// Deliveries returns the App's delivery log, oldest first.
func (s *Sim) Deliveries() []Delivery {
	defer s.lock()()
	return slices.Clone(s.hooks.log)
}

// ExpireDeliveries empties the delivery log, as three days would.
func (s *Sim) ExpireDeliveries() {
	defer s.change()()
	s.hooks.log = nil
}

// NewRequest returns a webhook as a signed request, for a test that sends it itself.
func (s *Sim) NewRequest(ctx context.Context, url string, hook *Webhook) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(hook.Payload))
	if err == nil {
		req.Header = s.webhookHeader(hook)
	}
	return req, err
}

func (s *Sim) webhookHeader(hook *Webhook) http.Header {
	mac := hmac.New(sha256.New, []byte(s.App.WebhookSecret))
	mac.Write(hook.Payload)
	header := http.Header{}
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "GitHub-Hookshot/githubsim")
	header.Set("X-GitHub-Event", hook.Event)
	header.Set("X-GitHub-Delivery", hook.GUID)
	header.Set("X-GitHub-Hook-Installation-Target-Type", "integration")
	header.Set("X-GitHub-Hook-Installation-Target-ID", strconv.FormatInt(s.App.ID, 10))
	header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	return header
}

func (s *Sim) enqueue(hook *Webhook) {
	q := &s.hooks
	hook.GUID = uuid.NewString()
	q.all = append(q.all, hook)
	switch {
	case q.holding:
		q.held = append(q.held, hook)
	case s.registration.webhookURL == "":
	case s.random.Float64() < q.faults.Drop:
		q.pending = append(q.pending, outgoing{hook, true})
	default:
		at := len(q.pending)
		if s.random.Float64() < q.faults.Reorder {
			at = s.random.IntN(at + 1)
		}
		q.pending = slices.Insert(q.pending, at, outgoing{Webhook: hook})
		if s.random.Float64() < q.faults.Repeat {
			q.pending = append(q.pending, outgoing{Webhook: hook})
		}
	}
}

// sendWebhooks delivers one webhook at a time until ctx ends.
func (s *Sim) sendWebhooks(ctx context.Context) {
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	for ctx.Err() == nil {
		changed := s.nextChange()
		next, url, ok := s.takeWebhook()
		if !ok {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		status := 0
		if !next.drop {
			status = s.post(ctx, transport, url, next.Webhook)
		}
		s.logDelivery(next.Webhook, status)
	}
}

func (s *Sim) takeWebhook() (next outgoing, url string, ok bool) {
	defer s.lock()()
	q := &s.hooks
	if len(q.pending) == 0 {
		return outgoing{}, "", false
	}
	next, q.pending, q.sending = q.pending[0], q.pending[1:], true
	return next, s.registration.webhookURL, true
}

// post returns the receiver's status, or 0 if it gave none.
func (s *Sim) post(ctx context.Context, transport http.RoundTripper, url string, hook *Webhook) int {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	req, err := s.NewRequest(ctx, url, hook)
	if err != nil {
		return 0
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func (s *Sim) logDelivery(hook *Webhook, status int) {
	defer s.change()()
	q := &s.hooks
	if q.logged == nil {
		q.logged = map[*Webhook]bool{}
	}
	id := firstDeliveryID + q.count*deliveryIDStride%(1<<32)
	q.log = append(q.log, Delivery{Webhook: hook, ID: id, Status: status, Redelivery: q.logged[hook], at: s.stamp()})
	q.logged[hook], q.sending = true, false
	q.count++
}
