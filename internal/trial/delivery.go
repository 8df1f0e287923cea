package trial

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/webhook"
)

// deliveryTimeout is how long GitHub may take to tell of the issue.
const deliveryTimeout = 90 * time.Second

// awaitDelivery checks that news of the issue reaches the install, in the way that it is set to hear.
func (t *trial) awaitDelivery(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	look, fix := t.findInDeliveryLog, "check that the App's webhook is active, and is sent issues"
	hook, err := patiently(ctx, func() (github.HookConfig, error) { return t.github.HookConfig(ctx) })
	switch {
	case err != nil:
		return "", failure{err, "try again", true}
	case t.Config.PublicURL == "" && t.Config.GitHub.PollInterval > 0:
		look, fix = t.findByPolling, "try again"
	case hook.URL == "":
		return "", failure{errors.New("the App has no webhook, and GitHub is not polled"), "run bot doctor, and apply its fixes", true}
	}
	detail, err := retry.Get(ctx, polling, func() (string, error) { return look(ctx) })
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("GitHub has not told of the issue (%w)", ctx.Err())
	}
	if _, explained := errors.AsType[failure](err); err != nil && !explained {
		err = failure{err, fix, true}
	}
	return detail, err
}

func (t *trial) findByPolling(ctx context.Context) (string, error) {
	listing, err := t.github.PollIssues(ctx, t.repo, t.issue.CreatedAt.Add(-time.Second), "")
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(listing.Items, func(i github.Item[github.Issue]) bool { return i.Value.Number == t.issue.Number }) {
		return "", errNotYet
	}
	return "there is no public_url, and polling finds the issue", nil
}

func (t *trial) findInDeliveryLog(ctx context.Context) (string, error) {
	for cursor := ""; ; {
		page, next, err := t.github.Deliveries(ctx, cursor)
		if err != nil {
			return "", err
		}
		for _, logged := range page {
			if logged.DeliveredAt.Before(t.issue.CreatedAt.Add(-time.Minute)) {
				return "", errNotYet
			}
			if ours, err := t.isOurs(ctx, logged); err != nil {
				return "", err
			} else if ours {
				return judgeDelivery(logged)
			}
		}
		if cursor = next; cursor == "" {
			return "", errNotYet
		}
	}
}

// isOurs reads the payload as the server does.
func (t *trial) isOurs(ctx context.Context, logged github.Delivery) (bool, error) {
	if logged.RepositoryID != t.repo.ID || logged.Event != "issues" || logged.Action != "opened" {
		return false, nil
	}
	payload, err := t.github.DeliveryPayload(ctx, logged.ID)
	if err != nil {
		return false, err
	}
	delivery, err := webhook.Parse(logged.GUID, logged.Event, payload)
	if err == nil && delivery.Activity == nil {
		err = errors.New("Reprise does not understand GitHub's payload: " + delivery.Ignored) //nolint:staticcheck // a name
	}
	return err == nil && delivery.Activity.Item.Number == t.issue.Number, err
}

func judgeDelivery(logged github.Delivery) (string, error) {
	if logged.StatusCode/100 == 2 {
		return fmt.Sprintf("GitHub sent the issue's webhook, and the server answered %d", logged.StatusCode), nil
	}
	fix := "check that bot serve is running, and that the App's webhook URL reaches it from outside"
	if logged.StatusCode == http.StatusUnauthorized {
		fix = "make github.webhook_secret and the App's webhook secret the same"
	}
	return "", failure{fmt.Errorf("GitHub sent the issue's webhook, and says: %s", logged.Status), fix, true}
}
