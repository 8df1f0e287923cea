package resume

import "time"

// RunStatus is where a run stands.
type RunStatus string

// The states of a run. The first two are live.
const (
	Queued    RunStatus = "queued"
	Running   RunStatus = "running"
	Paused    RunStatus = "paused"
	Completed RunStatus = "completed"
	Failed    RunStatus = "failed"
	Cancelled RunStatus = "cancelled"
)

// Live reports whether the run is still to end. A task has at most one live run that works, and one [Aside].
func (s RunStatus) Live() bool { return s == Queued || s == Running }

// AwaitingUserInput is the reason of a run that paused on a question.
const AwaitingUserInput = "awaiting_user_input"

// Run is one execution of an agent. A run that is interrupted, or parked by a
// provider's usage limit, is queued again as the same run. The store keeps the
// untagged fields in columns of their own.
type Run struct {
	ID        string    `json:"-"`
	TaskID    string    `json:"-"`
	BoardID   string    `json:"-"`
	Status    RunStatus `json:"-"`
	CreatedAt time.Time `json:"-"`

	// Epoch counts the claims on the run. Only the holder of the latest may
	// report on it, and only while LeaseUntil is set. A stopped run keeps its
	// lease until its agent has exited.
	Epoch      int64     `json:"-"`
	LeaseUntil time.Time `json:"-"`
	Progress   Progress  `json:"-"`

	Node       string `json:"node,omitempty"`
	Foreground bool   `json:"foreground,omitempty"` // a person runs it at their terminal
	Agent      string `json:"agent"`
	Slot       string `json:"slot,omitempty"`
	Stage      string `json:"stage,omitempty"`

	Aside    *Aside    `json:"aside,omitempty"` // set if it answers or reviews, and changes nothing
	Findings *Findings `json:"findings,omitempty"`

	Trigger     Trigger `json:"trigger"`
	Through     int64   `json:"through"` // how much of the task's record it is given
	ResumedFrom string  `json:"resumed_from,omitempty"`

	NotBefore     time.Time `json:"not_before,omitzero"`
	Interrupted   bool      `json:"interrupted,omitempty"`
	Crashes       int       `json:"crashes,omitempty"`
	Parkings      int       `json:"parkings,omitempty"`
	FreshSession  bool      `json:"fresh_session,omitempty"` // its session was gone, so it started another
	StartedAt     time.Time `json:"started_at,omitzero"`
	EndedAt       time.Time `json:"ended_at,omitzero"`
	Reason        string    `json:"reason,omitempty"`
	QuestionID    string    `json:"question_id,omitempty"`
	Summary       string    `json:"summary,omitempty"` // the agent's final message
	Usage         Usage     `json:"usage,omitzero"`
	LeftOut       int       `json:"left_out,omitempty"` // strangers' comments kept out of its prompt
	Pushed        string    `json:"pushed,omitempty"`   // the branch that it offered for review
	Notes         string    `json:"notes,omitempty"`    // what its runner left out, or did unasked; a line each
	ChangedNoFile bool      `json:"changed_no_file,omitempty"`
}

// Lease returns the proof of the latest claim on the run.
func (r Run) Lease() Lease { return Lease{RunID: r.ID, Epoch: r.Epoch} }

func (r Run) live() bool   { return r.Status.Live() }
func (r Run) leased() bool { return !r.LeaseUntil.IsZero() }

// Lease names a run and one claim on it.
type Lease struct {
	RunID string
	Epoch int64
}

// Progress is what a running agent is doing, as its runner last reported.
type Progress struct {
	Doing   string `json:"doing,omitempty"`
	Usage   Usage  `json:"usage,omitzero"` // since this claim
	LeftOut int    `json:"left_out,omitempty"`
	// ByModel divides as much of Usage as is known. It is a pointer so that Progress stays comparable.
	ByModel *map[string]Usage `json:"by_model,omitempty"`
}

// TriggerKind says what asked for a run.
type TriggerKind string

// The kinds of trigger.
const (
	ByStart   TriggerKind = "start"
	ByResume  TriggerKind = "resume"
	ByMention TriggerKind = "mention"
	ByAnswer  TriggerKind = "answer"
	ByReview  TriggerKind = "review"
	ByCheck   TriggerKind = "check"
	ByStage   TriggerKind = "stage"
	ByPublish TriggerKind = "publish" // finished work was approved: push it, and run no agent

	byAsk           TriggerKind = "ask"
	byReviewRequest TriggerKind = "review_request"
)

// Trigger is the cause of a run.
type Trigger struct {
	Kind      TriggerKind `json:"kind"`
	By        Actor       `json:"by"`
	At        time.Time   `json:"at"`
	Thread    Thread      `json:"thread,omitzero"`
	CommentID string      `json:"comment_id,omitempty"`
	Seq       int64       `json:"seq,omitempty"`       // the entry of the record that no prompt leaves out
	Slot      string      `json:"slot,omitempty"`      // an answer: the session that asked
	Automatic bool        `json:"automatic,omitempty"` // nobody asked for it explicitly
	Brief     *Brief      `json:"brief,omitempty"`     // dropped once a run that works is queued
}

// Thread is a place to post.
type Thread struct {
	Pull    int   `json:"pull,omitempty"`     // our pull request's number; zero for the task's own item
	ReplyTo int64 `json:"reply_to,omitempty"` // the top comment of a thread on a diff
}

// Usage is what agents have consumed.
type Usage struct {
	InputTokens    int64   `json:"input_tokens,omitempty"`
	CachedTokens   int64   `json:"cached_tokens,omitempty"` // input read from the provider's cache, beside InputTokens
	OutputTokens   int64   `json:"output_tokens,omitempty"`
	CostUSD        float64 `json:"cost_usd,omitempty"`
	UnpricedTokens int64   `json:"unpriced_tokens,omitempty"` // those that CostUSD does not cover
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		InputTokens:    u.InputTokens + v.InputTokens,
		CachedTokens:   u.CachedTokens + v.CachedTokens,
		OutputTokens:   u.OutputTokens + v.OutputTokens,
		CostUSD:        u.CostUSD + v.CostUSD,
		UnpricedTokens: u.UnpricedTokens + v.UnpricedTokens,
	}
}
