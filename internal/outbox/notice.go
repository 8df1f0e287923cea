package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/store"
)

const (
	noticeTimeout = 5 * time.Second

	// maxNoticeFailures ends the tries after about an hour, when a notice is no longer news.
	maxNoticeFailures = 60
)

// notify posts to the operator's webhook. A receiver cannot be asked what it
// has, so a notice may arrive twice.
func (o *Outbox) notify(ctx context.Context, view thread.View, out *store.Outgoing) error {
	if o.settings.NotifyURL == "" {
		return nil
	}
	err := postNotice(ctx, o.settings.NotifyURL, view.Notice(out.Write), view.Now)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the address, which is a secret
	}
	switch {
	case err == nil:
		return nil
	case out.Failures >= maxNoticeFailures:
		return giveUp("posting to notify_url has failed %d times: %v", out.Failures, err)
	default:
		return fmt.Errorf("posting to notify_url: %w", err)
	}
}

func postNotice(ctx context.Context, address, text string, now time.Time) error {
	body, err := json.Marshal(struct {
		Text string `json:"text"`
	}{text})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout: noticeTimeout,
		// Following a redirect would turn the POST into a GET that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	answer := fmt.Sprintf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	switch status := resp.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusTooManyRequests && seconds > 0:
		return &github.WaitError{Until: now.Add(time.Duration(seconds) * time.Second), Reason: answer}
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return errors.New(answer)
	default:
		return giveUp("%s", answer)
	}
}
