package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// QuestionStatus is where a question stands.
type QuestionStatus string

// The states of a question. A task has at most one that is pending.
const (
	Pending           QuestionStatus = "pending"
	Answered          QuestionStatus = "answered"
	Expired           QuestionStatus = "expired"
	QuestionCancelled QuestionStatus = "cancelled"
)

// Limits on a question, in characters. Together they fit one GitHub comment.
const (
	maxQuestionLength    = 10_000
	maxOptions           = 20
	maxOptionLength      = 200
	maxDescriptionLength = 1_000
)

const remindAfter = 24 * time.Hour

// Question is what an agent, or a person on its behalf, asked. The store keeps
// the untagged fields in columns of their own.
type Question struct {
	ID        string         `json:"-"`
	TaskID    string         `json:"-"`
	BoardID   string         `json:"-"`
	RunID     string         `json:"-"` // empty if it was made with "block"
	Agent     string         `json:"-"`
	Status    QuestionStatus `json:"-"`
	CreatedAt time.Time      `json:"-"`

	NotificationID string    `json:"notification_id"`
	Text           string    `json:"text"`
	Options        []Option  `json:"options,omitempty"`
	Host           string    `json:"host,omitempty"` // set if it asks for leave to connect there
	Response       string    `json:"response,omitempty"`
	Literal        bool      `json:"literal,omitempty"` // Response is someone's own words, even if an option has that value
	RespondedBy    Actor     `json:"responded_by,omitzero"`
	RespondedAt    time.Time `json:"responded_at,omitzero"`
	UpdatedAt      time.Time `json:"updated_at"`
	StruckBy       string    `json:"struck_by,omitempty"` // who said that the answer no longer holds

	Slot      string    `json:"slot,omitempty"`
	Thread    Thread    `json:"thread,omitzero"`
	AskedAt   time.Time `json:"asked_at"`  // by GitHub's clock, if it was asked there
	AfterSeq  int64     `json:"after_seq"` // entries of the record up to here came before it
	RemindAt  time.Time `json:"remind_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Option is one of a question's ready answers.
type Option struct {
	Label       string `json:"label"`
	Value       string `json:"value"`
	Description string `json:"description,omitempty"`
}

// DueAt is when the question next needs a [Due] event, or zero for never.
func (q Question) DueAt() time.Time {
	switch {
	case q.Status != Pending:
		return time.Time{}
	case q.RemindAt.IsZero(), !q.ExpiresAt.IsZero() && q.ExpiresAt.Before(q.RemindAt):
		return q.ExpiresAt
	default:
		return q.RemindAt
	}
}

// Answer is the response as people know it: an option's label, or the free text.
func (q Question) Answer() string {
	for _, option := range q.Options {
		if option.Value == q.Response && !q.Literal {
			return option.Label
		}
	}
	return q.Response
}

// choose reads a reply: as the option that it names, or as free text. People
// see numbers and programs see values, so where a reply could be either,
// numbered says which is meant.
func (q Question) choose(reply string, numbered bool) response {
	if !numbered && slices.ContainsFunc(q.Options, func(o Option) bool { return o.Value == reply }) {
		return response{value: reply}
	}
	bare := strings.TrimSuffix(reply, ".")
	if n, err := strconv.Atoi(strings.TrimPrefix(bare, "#")); err == nil && n >= 1 && n <= len(q.Options) {
		return response{value: q.Options[n-1].Value, number: reply}
	}
	for _, o := range q.Options {
		if strings.EqualFold(o.Label, reply) || strings.EqualFold(o.Label, bare) || strings.EqualFold(o.Value, bare) {
			return response{value: o.Value}
		}
	}
	return response{value: reply, literal: true}
}

// asker is the author of the question in the task's record.
func (q Question) asker() Actor { return Actor{Kind: Agent, Login: cmp.Or(q.Agent, "reprise")} }

// askedAfter reports whether a trigger is older than the question, and so
// cannot answer it. GitHub's times have whole seconds.
func (q Question) askedAfter(t Trigger) bool {
	return t.Seq > 0 && t.Seq <= q.AfterSeq || t.At.Before(q.AskedAt.Truncate(time.Second))
}

// cleanQuestion trims a question and its options, and says what a model or a
// person must correct.
func cleanQuestion(text string, options []Option) (string, []Option, error) {
	text = strings.TrimSpace(text)
	switch length := utf8.RuneCountInString(text); {
	case length == 0:
		return "", nil, fmt.Errorf("the question is empty")
	case length > maxQuestionLength:
		return "", nil, fmt.Errorf("the question has %d characters; shorten it to %d", length, maxQuestionLength)
	case len(options) > maxOptions:
		return "", nil, fmt.Errorf("there are %d options; give at most %d", len(options), maxOptions)
	}
	var cleaned []Option
	namedBy := map[string]int{}
	for i, o := range options {
		o = Option{Label: strings.TrimSpace(o.Label), Value: strings.TrimSpace(o.Value), Description: strings.TrimSpace(o.Description)}
		if o.Value == "" {
			o.Value = o.Label
		}
		switch {
		case o.Label == "":
			return "", nil, fmt.Errorf("option %d has no label", i+1)
		case max(utf8.RuneCountInString(o.Label), utf8.RuneCountInString(o.Value)) > maxOptionLength:
			return "", nil, fmt.Errorf("option %d: keep its label and value to %d characters", i+1, maxOptionLength)
		case utf8.RuneCountInString(o.Description) > maxDescriptionLength:
			return "", nil, fmt.Errorf("option %d: keep its description to %d characters", i+1, maxDescriptionLength)
		}
		for _, name := range []string{strings.ToLower(o.Label), strings.ToLower(o.Value)} {
			if other, taken := namedBy[name]; taken && other != i {
				return "", nil, fmt.Errorf("options %d and %d share a label or value; make them differ", other+1, i+1)
			}
			namedBy[name] = i
		}
		cleaned = append(cleaned, o)
	}
	return text, cleaned, nil
}
