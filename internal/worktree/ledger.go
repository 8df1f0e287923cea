package worktree

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/preview"
)

// Shelf is where a task's work lies between runs, for any runner to find.
type Shelf interface {
	// Look returns the last save's ledger and the last checkpoint's commit. Either may be zero.
	Look(context.Context) (_ Ledger, checkpoint string, _ error)
	Image(context.Context) ([]byte, error)
	Checkpoint(context.Context) (checkpoint.Checkpoint, error)
	// Put stores all of it, or nothing.
	Put(context.Context, Saved) error
}

// Saved is what goes on the shelf.
type Saved struct {
	Ledger     Ledger
	Image      []byte                // nil leaves the last one
	Checkpoint checkpoint.Checkpoint // zero leaves the last one
	Preview    preview.Preview       // goes with Image
	SetAside   bool                  // the last image holds work that this one lacks, and is to be kept
}

// Ledger is what Reprise knows about a task's work, beside the work itself. It is stored as JSON:
// add fields freely, and never rename one.
type Ledger struct {
	Save       string   `json:"save,omitempty"`       // differs for each image
	Tree       string   `json:"tree,omitempty"`       // the id of the tree that the image was made of
	Checkpoint string   `json:"checkpoint,omitempty"` // stored beside the image; any other there is newer work
	Beyond     []string `json:"beyond,omitempty"`     // what the image holds and that checkpoint lacks
	Tell       []string `json:"tell,omitempty"`       // for the agent, at the next run
	Aside      []string `json:"aside,omitempty"`      // unpublished stashes and branches that people have been told of

	Local      string            `json:"local,omitempty"`      // the task's branch, as the tree calls it
	Head       string            `json:"head,omitempty"`       // as Reprise last saw it
	Shielded   []string          `json:"shielded,omitempty"`   // see shield
	Submodules map[string]string `json:"submodules,omitempty"` // by path, the commit that Reprise checked out
	Leftovers  string            `json:"leftovers,omitempty"`  // see [Tree.areLeftovers]

	Lineage []string `json:"lineage,omitempty"` // the task's own checkpoints, newest first
	Kept    string   `json:"kept,omitempty"`    // see [checkpoint.Snapshot]

	Branch   followed `json:"branch,omitzero"`
	Pull     followed `json:"pull,omitzero"`
	Fork     followed `json:"fork,omitzero"`
	Base     followed `json:"base,omitzero"`
	BaseName string   `json:"base_name,omitempty"`
	Offered  string   `json:"offered,omitempty"` // stored before it is pushed, so that it is never taken for a person's
	Merged   string   `json:"merged,omitempty"`  // published work that reached the base as other commits, and that the tree still builds on
	Spent    string   `json:"spent,omitempty"`   // a tip of the pull request's branch that is merged in that way
	Dropped  dropped  `json:"dropped,omitzero"`

	Doers  doers  `json:"doers,omitzero"`
	Sealed sealed `json:"sealed,omitzero"`

	Withheld map[string]string `json:"withheld,omitempty"` // the contents that the last push left uncommitted, by path
}

// followed is a branch that people may change.
type followed struct {
	Seen  string `json:"seen,omitempty"`  // its last tip; what a later one lacks of this has been dropped
	Taken string `json:"taken,omitempty"` // the last tip that the work has taken in
}

// record is what this runner knows about its tree. It lies outside, where the agent cannot change it.
type record struct {
	ID      string   `json:"id"`
	Ledger  Ledger   `json:"ledger"`  // as of this tree, which after a crash is ahead of the shelf
	Ready   bool     `json:"ready"`   // setup has finished
	Settled bool     `json:"settled"` // the shelf has all that the tree holds
	Sound   bool     `json:"sound"`   // the last save found git in order and the shields up, and nothing has run since
	Files   []string `json:"files"`   // the operator's, as last written

	Origin   string            `json:"origin"`
	Given    map[string]string `json:"given"`    // the refs that mirror the remote
	LFS      map[string]bool   `json:"lfs"`      // the objects here that the remote has too
	Pointers bool              `json:"pointers"` // some files of LFS lack their contents

	LacksSubmodules bool `json:"lacks_submodules"`

	// Lineage is the first release's, whose records have no ID: the checkpoints that the tree descends from.
	Lineage []string `json:"lineage,omitempty"`
}

func recordFile(boardDir, slug string) string {
	return filepath.Join(boardDir, "records", slug+".json")
}

// readRecord reports whether there is a tree. Without a readable record there is none.
func readRecord(boardDir, slug string) (r record, exists bool) {
	data, err := os.ReadFile(recordFile(boardDir, slug))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return record{}, false
	}
	info, err := os.Lstat(TreeDir(boardDir, slug))
	return r, err == nil && info.IsDir()
}

func (t *Tree) writeRecord() error {
	t.record.Ledger = t.ledger
	data, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	name := recordFile(t.mirror.dir, t.task.Slug)
	if err := os.WriteFile(name+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

// continues reports whether the recorded tree holds all the work that is on the shelf.
func (r record) continues(shelved Ledger, checkpoint string) bool {
	if r.ID == "" {
		return shelved.Save == "" && (checkpoint == "" || slices.Contains(r.Lineage, checkpoint))
	}
	if checkpoint != shelved.Checkpoint {
		return r.Ledger.Save == shelved.Save && r.Ledger.Checkpoint == checkpoint
	}
	return r.Ledger.Save == shelved.Save || r.ID == shelved.Tree
}
