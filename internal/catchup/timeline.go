package catchup

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/webhook"
)

// polledEvent is something that polling has found, as the webhook that would have told of it.
type polledEvent struct {
	guid    string // the same in every poll
	at      time.Time
	rank    int
	number  int // of its item; zero for a check
	event   string
	payload payload
}

// Within one second, a comment is taken to follow the label or the reopening that it goes with.
const (
	openingRank = iota
	stateRank
	commentRank
	textRank
)

// payload has the shape of GitHub's, so that one parser serves both.
type payload struct {
	Action       string      `json:"action"`
	Sender       github.User `json:"sender"`
	Installation struct {
		ID int64 `json:"id"`
	} `json:"installation"`
	Repository struct {
		ID       int64  `json:"id"`
		FullName string `json:"full_name"`
	} `json:"repository"`

	Issue       github.Issue    `json:"issue"`
	PullRequest github.Issue    `json:"pull_request"`
	Label       github.Label    `json:"label"`
	Comment     json.RawMessage `json:"comment,omitempty"`
	Review      json.RawMessage `json:"review,omitempty"`
	CheckRun    json.RawMessage `json:"check_run,omitempty"`
	*statusEvent
	Changes struct {
		Body struct {
			From *string `json:"from"`
		} `json:"body"`
	} `json:"changes"`
}

// timeline returns what was found, oldest first. Lists show an item as it is
// now, so its labels and state are wound back to what each event saw.
func (s *sweep) timeline() []polledEvent {
	slices.SortStableFunc(s.found, func(a, b polledEvent) int { return cmp.Or(a.at.Compare(b.at), a.rank-b.rank) })
	for i := range slices.Backward(s.found) {
		e := &s.found[i]
		item := s.items[e.number]
		item.UpdatedAt = e.at
		e.payload.Issue, e.payload.PullRequest = item, item
		s.items[e.number] = before(item, e.payload)
	}
	return s.found
}

// before returns an item as it was before an event.
func before(item github.Issue, p payload) github.Issue {
	switch p.Action {
	case "labeled":
		item.Labels = slices.DeleteFunc(slices.Clone(item.Labels), func(l github.Label) bool { return strings.EqualFold(l.Name, p.Label.Name) })
	case "unlabeled":
		item.Labels = append(slices.Clone(item.Labels), p.Label)
	case "closed":
		item.State = "open"
	case "reopened":
		item.State = "closed"
	}
	return item
}

func (s *sweep) takeIn(ctx context.Context, events []polledEvent) error {
	for _, e := range events {
		if seen, err := s.store.HasDelivery(ctx, e.guid); err != nil {
			return err
		} else if seen {
			continue
		}
		delivery, err := s.delivery(ctx, e)
		if err == nil {
			_, err = s.engine.Intake(ctx, delivery)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) delivery(ctx context.Context, e polledEvent) (resume.Delivery, error) {
	p := e.payload
	if s.cursor.Opening && !e.at.After(s.cursor.Floor) {
		return resume.Delivery{GUID: e.guid, Event: e.event, Action: p.Action, Ignored: "it came before the first poll"}, nil
	}
	p.Installation.ID, p.Repository.ID, p.Repository.FullName = s.board.InstallationID, s.board.RepoID, s.board.Name
	data, err := json.Marshal(p)
	if err != nil {
		return resume.Delivery{}, err
	}
	delivery, err := webhook.Parse(e.guid, e.event, data)
	if a := delivery.Activity; a != nil && e.rank != openingRank {
		a.Opened = false // nobody has asked who wrote the description
	}
	if a := delivery.Activity; err == nil && a != nil && a.Item.Pull != nil && a.Check == nil {
		err = s.describePull(ctx, a)
	}
	return delivery, err
}

// describePull adds the head, which lists of issues leave out, where it
// matters: to learn whose pull request a new one is, and what was merged.
func (s *sweep) describePull(ctx context.Context, a *resume.Activity) error {
	task, err := s.task(ctx, a.Item.Number)
	if err != nil || task.ID != "" && a.Kind != resume.ItemClosed {
		return err
	}
	pull, fetched := s.pulls[a.Item.Number]
	if !fetched {
		if pull, err = s.github.PullRequest(ctx, s.repo, a.Item.Number); err != nil && !github.IsNotFound(err) {
			return err
		}
		s.pulls[a.Item.Number] = pull
	}
	a.Item.Pull = &resume.PullInfo{
		HeadRepoID: pull.Head.Repo.ID, HeadRef: pull.Head.Ref, HeadSHA: pull.Head.SHA,
		Merged: pull.Merged() && !a.At.Add(time.Second).Before(pull.MergedAt), // and not an earlier close
	}
	return nil
}
