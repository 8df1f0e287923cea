package resume

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Column is where a task stands.
type Column string

// The columns of a board.
const (
	Todo       Column = "todo"
	InProgress Column = "in_progress"
	NeedInput  Column = "need_input"
	Review     Column = "review"
	Done       Column = "done"
)

// Columns lists the columns from left to right.
func Columns() []Column { return []Column{Todo, InProgress, NeedInput, Review, Done} }

// Label is the label that mirrors a column, or "" if none does.
func (n Names) Label(c Column) string {
	switch c {
	case NeedInput:
		return n.NeedInputLabel
	case InProgress:
		return n.WorkingLabel
	case Review:
		return n.ReviewLabel
	default:
		return ""
	}
}

// Task is an issue, a pull request or an item on a local board. The store
// keeps the untagged fields in columns of their own.
type Task struct {
	ID        string    `json:"-"`
	BoardID   string    `json:"-"`
	Number    int       `json:"-"`
	Title     string    `json:"-"` // the latest text; prompts use Brief
	Body      string    `json:"-"`
	IsPull    bool      `json:"-"`
	Column    Column    `json:"-"`
	Seq       int64     `json:"-"` // of the last entry in its record
	CreatedAt time.Time `json:"-"`
	UpdatedAt time.Time `json:"-"`

	WaitReason string    `json:"wait_reason,omitempty"` // why it is in need_input
	Owner      string    `json:"owner,omitempty"`       // the GitHub login that questions ping
	Agent      string    `json:"agent,omitempty"`       // chosen with "use"
	Brief      Brief     `json:"brief,omitzero"`
	Sessions   []Session `json:"sessions,omitempty"` // the one that ran last is last
	Work       Work      `json:"work,omitzero"`
	Proposal   Proposal  `json:"proposal,omitzero"` // as of the last work that was offered
	Process    *Process  `json:"process,omitempty"`
	Gate       *Gate     `json:"gate,omitempty"`
	Spent      Usage     `json:"spent,omitzero"`
	BudgetUSD  float64   `json:"budget_usd,omitempty"` // zero: the board's
	LastRunID  string    `json:"last_run_id,omitempty"`
	Memory     memory    `json:"memory,omitzero"`
}

// Brief is the item's own text as it stood when a trusted person last triggered.
type Brief struct {
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
}

// Work is where a managed task's changes go.
type Work struct {
	Slug       string `json:"slug,omitempty"`
	Branch     string `json:"branch,omitempty"`      // real commits, topped by the checkpoint
	PullBranch string `json:"pull_branch,omitempty"` // real commits alone
	Head       string `json:"head,omitempty"`        // the last commit offered for review
	Summary    string `json:"summary,omitempty"`     // the agent's account of it
	Conflict   bool   `json:"conflict,omitempty"`    // the last run ended on a merge conflict
	Base       string `json:"base,omitempty"`        // the branch that it is for; empty: the default one

	Fork         string `json:"fork,omitempty"`          // the fork's commit that it builds on
	Approved     string `json:"approved,omitempty"`      // the fork's commit that a maintainer approved
	ApprovedPush string `json:"approved_push,omitempty"` // a head that may be pushed although it undoes what people did

	PullNumber int    `json:"pull_number,omitempty"` // of the pull request that Reprise opened
	PullClosed bool   `json:"pull_closed,omitempty"`
	MergedHead string `json:"merged_head,omitempty"`
}

// Gate is an approval that a task waits for.
type Gate struct {
	Key        string `json:"key"`                  // of the comment that asks for it
	Commit     string `json:"commit,omitempty"`     // a fork's head, or with Why the work's; empty for a stage
	Why        string `json:"why,omitempty"`        // what pushing the work would undo
	Unverified bool   `json:"unverified,omitempty"` // the work fails verify, as its base does; Why says more

	AskedAt time.Time `json:"asked_at,omitzero"`
}

// memory is what the rules must remember to cope with late, repeated and
// reordered events.
type memory struct {
	Closed       bool      `json:"closed,omitempty"`
	Merged       bool      `json:"merged,omitempty"` // the item is a pull request, and so cannot be reopened
	Deleted      bool      `json:"deleted,omitempty"`
	OpenedAt     time.Time `json:"opened_at,omitzero"`      // set once a new item's description has been acted on
	StateAt      time.Time `json:"state_at,omitzero"`       // of the newest payload that Closed rests on
	PullStateAt  time.Time `json:"pull_state_at,omitzero"`  // the same for our pull request
	LabelAt      time.Time `json:"label_at,omitzero"`       // of a person's last change to need-input
	LabelAdded   bool      `json:"label_added,omitempty"`   // that change put the label on
	StartLabelAt time.Time `json:"start_label_at,omitzero"` // when the start label was last added
	TriggerAt    time.Time `json:"trigger_at,omitzero"`     // of the last start or resume
	LabelDropped bool      `json:"label_dropped,omitempty"` // payloads that show need-input may be stale

	Fetched bool `json:"fetched,omitempty"` // the record has what was written before Reprise heard of the item
	Unsaved bool `json:"unsaved,omitempty"` // work may not have been saved, and no agent has heard of it yet

	Given    int64    `json:"given,omitempty"`    // how much of the record the last run was given
	Hinted   string   `json:"hinted,omitempty"`   // the hint posted since the task last changed
	Offer    *offer   `json:"offer,omitempty"`    // the last mention that started nothing
	Waiting  *Trigger `json:"waiting,omitempty"`  // arrived during the live run
	Deferred *Trigger `json:"deferred,omitempty"` // accepted, but held by a cap or a run that is still ending

	WaitingHint *waitingHint   `json:"waiting_hint,omitempty"`
	Asides      []waitingAside `json:"asides,omitempty"` // oldest first

	AutoResumes []time.Time `json:"auto_resumes,omitempty"` // within the last hour
	CheckTries  int         `json:"check_tries,omitempty"`
	CheckedHead string      `json:"checked_head,omitempty"`
	Checks      []string    `json:"checks,omitempty"`      // the latest that failed, by commit and name
	BlindCheck  string      `json:"blind_check,omitempty"` // what to ask, while no failed check on CheckedHead says why
	Conflict    string      `json:"conflict,omitempty"`    // the last head and base's tip that could not be merged

	// These wait for the work to be published.
	Described description    `json:"described,omitzero"`
	Askers    []Actor        `json:"askers,omitempty"`
	Threads   []reviewThread `json:"threads,omitempty"`
	BaseFails bool           `json:"base_fails,omitempty"` // verify has failed on the work and on its base
	Waived    bool           `json:"waived,omitempty"`     // a person lets it be published all the same, until an agent runs again
}

// Session is an agent's conversation.
type Session struct {
	Slot       string    `json:"slot,omitempty"` // "stage/agent" in a process, else empty
	Tool       string    `json:"tool"`
	Ref        string    `json:"ref,omitempty"` // empty: a fresh one is to be started
	WorkingDir string    `json:"working_dir,omitempty"`
	LinkedAt   time.Time `json:"linked_at"`
	Host       string    `json:"host,omitempty"` // set for a session that a person linked: where its folder is

	Read         int64    `json:"read,omitempty"`     // how much of the task's record it has seen
	Totals       Usage    `json:"totals,omitzero"`    // the agent's own running totals
	Paths        []string `json:"paths,omitempty"`    // where it last worked, latest first
	Pictures     []string `json:"pictures,omitempty"` // keys of those that it need not be sent again
	LoadFailures int      `json:"load_failures,omitempty"`
}

// Linked reports whether the session is a person's own, in their own folder.
func (s Session) Linked() bool { return s.Host != "" }

var uuidPattern = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// RefType is "uuid", or "opaque" for any other form of ref.
func (s Session) RefType() string {
	if uuidPattern.MatchString(s.Ref) {
		return "uuid"
	}
	return "opaque"
}

// Session returns the session that ran last.
func (t Task) Session() (Session, bool) {
	if len(t.Sessions) == 0 {
		return Session{}, false
	}
	return t.Sessions[len(t.Sessions)-1], true
}

// SessionOf returns the session that a run continues. Its Ref is empty if the
// run is to start one, as an aside always is, or was stopped and has had its session replaced.
func (t Task) SessionOf(run Run) Session {
	if s, ok := t.sessionIn(run.Slot); ok && s.Tool == run.Agent && run.Aside == nil && !t.superseded(run) {
		return s
	}
	return Session{Slot: run.Slot, Tool: run.Agent}
}

// superseded reports whether a stopped run's session has been replaced while
// its agent was exiting.
func (t Task) superseded(run Run) bool {
	session, ok := t.sessionIn(run.Slot)
	return ok && run.Aside == nil && run.Status == Cancelled && session.LinkedAt.After(run.EndedAt)
}

func (t Task) sessionIn(slot string) (Session, bool) {
	if i := slices.IndexFunc(t.Sessions, func(s Session) bool { return s.Slot == slot }); i >= 0 {
		return t.Sessions[i], true
	}
	return Session{}, false
}

// putSession makes s the one that ran last, in place of any other in its slot.
func (t *Task) putSession(s Session) {
	others := slices.DeleteFunc(slices.Clone(t.Sessions), func(other Session) bool { return other.Slot == s.Slot })
	t.Sessions = append(others, s)
}

// Phase is the task's stage in a running process, or else its column.
func (t Task) Phase() string {
	if t.Process.running() && t.Process.Stage != "" {
		return t.Process.Stage
	}
	return string(t.Column)
}

const maxSlugLength = 48

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// PlannedWork returns the task's Work with its branches named, as the first
// start names them.
func (t Task) PlannedWork(prefix string) Work {
	work := t.Work
	if work.Slug != "" {
		return work
	}
	slug := strconv.Itoa(t.Number) + "-" + strings.Trim(notSlug.ReplaceAllString(strings.ToLower(t.Title), "-"), "-")
	work.Slug = strings.TrimRight(slug[:min(len(slug), maxSlugLength)], "-")
	work.nameBranches(prefix)
	return work
}

func (w *Work) nameBranches(prefix string) {
	w.Branch = w.Slug
	if prefix != "" {
		w.Branch = fmt.Sprintf("%s/%s", prefix, w.Slug)
	}
	w.PullBranch = w.Branch + "-pr"
}
