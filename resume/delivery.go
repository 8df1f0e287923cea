package resume

import (
	"slices"
	"strings"
	"time"
)

// Delivery is one webhook from GitHub, in our terms.
type Delivery struct {
	GUID   string
	Event  string // GitHub's name for it, such as issue_comment
	Action string

	// Ignored says why the delivery changes nothing. The fields below are then empty.
	Ignored string

	Installation Installation
	Repos        []Repo    // boards to make or bring up to date
	Activity     *Activity // what happened on an item of Repos[0], if anything
}

// Installation is the App's installation on one account.
type Installation struct {
	ID      int64       // zero if the payload names none
	Account string      // the login of the account, or of the repository's owner
	Status  BoardStatus // set when the delivery changes all its boards: uninstalled, suspended, active again
}

// Repo is a repository as a payload shows it.
type Repo struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"` // owner/repo
	UpdatedAt time.Time `json:"updated_at,omitzero"`

	Renamed bool        `json:"renamed,omitempty"` // the delivery announces this name: a rename or a transfer
	Status  BoardStatus `json:"status,omitempty"`  // set when the delivery changes it: added, removed, archived, deleted
}

// ActivityKind names what happened on an item.
type ActivityKind string

// The kinds of activity.
const (
	ItemSeen        ActivityKind = "seen" // opened, edited, assigned: anything not listed below
	ItemClosed      ActivityKind = "closed"
	ItemReopened    ActivityKind = "reopened"
	ItemDeleted     ActivityKind = "deleted"
	ItemTransferred ActivityKind = "transferred"
	Labeled         ActivityKind = "labeled"
	Unlabeled       ActivityKind = "unlabeled"
	Commented       ActivityKind = "commented" // also a submitted review, even one with no text
	CommentEdited   ActivityKind = "comment_edited"
	CommentDeleted  ActivityKind = "comment_deleted"
	CheckFailed     ActivityKind = "check_failed" // a check on a pull request's current head failed or timed out
	BoardLost       ActivityKind = "board_lost"   // the App can no longer act on the repository
)

// Activity is the [Event] for something that happened on an issue or pull
// request, or for a comment made through the API.
type Activity struct {
	Kind ActivityKind `json:"kind"`

	// At is GitHub's time for it: a new comment's created_at, an edited one's
	// updated_at, a review's submitted_at, a check's completed_at, and otherwise
	// the item's updated_at.
	At     time.Time `json:"at"`
	Sender Actor     `json:"sender"`
	Item   Item      `json:"item"` // zero for a comment made through the API

	Label    string   `json:"label,omitempty"`    // Labeled, Unlabeled
	Comment  *Comment `json:"comment,omitempty"`  // the three kinds for comments
	Previous *string  `json:"previous,omitempty"` // CommentEdited: the earlier body, if the payload has it
	Check    *Check   `json:"check,omitempty"`    // CheckFailed; Item then has only Number and Pull
	MovedTo  *Place   `json:"moved_to,omitempty"` // ItemTransferred

	// Opened says that Sender has just opened the item, so that its description counts as a comment would.
	// It is also set for the labels that they opened it with, whose events may come first.
	Opened bool `json:"opened,omitempty"`

	StartFacts *StartFacts `json:"-"`

	// LabelConfirmed is set by the engine when [Activity.DoubtsLabel] holds and
	// GitHub shows the label although all our own label writes are done.
	LabelConfirmed bool `json:"-"`

	// Seen is [Request.Seen] for a comment made through the API. It binds only
	// one that has a mention or a command.
	Seen string `json:"-"`
}

// Item is an issue or pull request as a payload shows it.
type Item struct {
	Number    int       `json:"number"`
	Title     string    `json:"title,omitempty"`
	Body      string    `json:"body,omitempty"`
	Author    Actor     `json:"author,omitzero"`
	Labels    []string  `json:"labels,omitempty"`
	Closed    bool      `json:"closed,omitempty"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
	Pull      *PullInfo `json:"pull,omitempty"` // nil for an issue
}

func (i Item) hasLabel(name string) bool {
	return slices.ContainsFunc(i.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// PullInfo is what a payload tells of a pull request. A comment on the
// conversation tab tells nothing of the head.
type PullInfo struct {
	HeadRepoID int64  `json:"head_repo_id,omitempty"`
	HeadRef    string `json:"head_ref,omitempty"`
	Merged     bool   `json:"merged,omitempty"`
	HeadSHA    string `json:"head_sha,omitempty"`
}

// Check is a failed check run or commit status.
type Check struct {
	ID      int64  `json:"id"` // zero for a status
	Name    string `json:"name"`
	HeadSHA string `json:"head_sha"`
	Output  string `json:"output,omitempty"` // its title, summary and text; the engine adds annotations and the log

	JobID       int64  `json:"job_id,omitempty"`   // of the Actions job behind it
	Branches    string `json:"branches,omitempty"` // a status names no pull request, but the branches that its commit heads; one a line
	Unexplained string `json:"-"`                  // set by the engine: why Output is nothing to go on
}

// Place is where a transferred issue went.
type Place struct {
	Repo   Repo `json:"repo"`
	Number int  `json:"number"`
}
