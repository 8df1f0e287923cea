package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

func runFrom(row db.Run) (resume.Run, error) {
	run, docErr := decode[resume.Run](row.Doc)
	progress, progressErr := decode[resume.Progress](row.Progress)
	run.ID, run.TaskID, run.BoardID, run.Status = row.ID, row.TaskID, row.BoardID, resume.RunStatus(row.Status)
	run.Epoch, run.LeaseUntil, run.Progress, run.CreatedAt = row.Epoch, instant(row.LeaseUntil), progress, instant(row.CreatedAt)
	return run, errors.Join(docErr, progressErr)
}

// Run returns the run with this id.
func (r reader) Run(ctx context.Context, id string) (resume.Run, error) {
	row, err := r.q.Run(ctx, id)
	return one(row, err, runFrom)
}

// Runs returns a task's runs, oldest first.
func (r reader) Runs(ctx context.Context, taskID string) ([]resume.Run, error) {
	rows, err := r.q.RunsOfTask(ctx, taskID)
	return many(rows, err, runFrom)
}

// LeasedRuns returns every run that holds a lease, the soonest to expire first.
func (r reader) LeasedRuns(ctx context.Context) ([]resume.Run, error) {
	rows, err := r.q.LeasedRuns(ctx)
	return many(rows, err, runFrom)
}

// saveRun is given the runs that were open before the decision.
func (tx *Tx) saveRun(ctx context.Context, run resume.Run, open []resume.Run) error {
	doc, docErr := encode(run)
	progress, progressErr := encode(run.Progress)
	if err := errors.Join(docErr, progressErr); err != nil {
		return err
	}
	var aside int64
	if run.Aside != nil {
		aside = 1
	}
	err := tx.q.SaveRun(ctx, db.SaveRunParams{
		ID: run.ID, TaskID: run.TaskID, BoardID: run.BoardID, Status: string(run.Status), Epoch: run.Epoch,
		LeaseUntil: millis(run.LeaseUntil), Progress: progress, Doc: doc, CreatedAt: millis(run.CreatedAt), Aside: aside,
	})
	if err != nil {
		return err
	}
	var before resume.Run
	if i := slices.IndexFunc(open, func(r resume.Run) bool { return r.ID == run.ID }); i >= 0 {
		before = open[i]
	}
	if run.Status == resume.Queued && before.Status != resume.Queued {
		tx.queued = append(tx.queued, run.ID)
	}
	if lapsed := !before.LeaseUntil.IsZero() && !before.LeaseUntil.After(tx.now()); lapsed && run.LeaseUntil.IsZero() {
		return tx.deleteDeadJob(ctx, run.ID)
	}
	return nil
}

// Renew extends a lease on a locked task's run, and returns the run as it now
// stands. It fails with ErrNotFound once the lease has been taken away.
func (tx *Tx) Renew(ctx context.Context, lease resume.Lease, term time.Duration, progress resume.Progress) (resume.Run, error) {
	doc, err := encode(progress)
	if err != nil {
		return resume.Run{}, err
	}
	row, err := tx.q.RenewLease(ctx, db.RenewLeaseParams{ID: lease.RunID, Epoch: lease.Epoch, LeaseUntil: millis(tx.now().Add(term)), Progress: doc})
	if err == nil {
		tx.changes[Change{BoardID: row.BoardID, TaskID: row.TaskID, Log: true}] = true
	}
	return one(row, err, runFrom)
}

// MaxLogLines is how many of its latest log lines a run keeps.
const MaxLogLines = 5000

// LogLine is one readable step of a run.
type LogLine struct {
	N    int64 // rises by one, from 1; given by the store
	At   time.Time
	Kind string
	Text string
}

// AppendLog adds lines to a run's log. Only the holder of its lease may.
func (tx *Tx) AppendLog(ctx context.Context, run resume.Run, lines []LogLine) error {
	n, err := tx.q.LastLogLine(ctx, run.ID)
	if err != nil {
		return err
	}
	for _, line := range lines {
		n++
		err := tx.q.AddLogLine(ctx, db.AddLogLineParams{RunID: run.ID, N: n, At: millis(line.At), Kind: line.Kind, Text: line.Text})
		if err != nil {
			return err
		}
	}
	tx.changes[Change{BoardID: run.BoardID, TaskID: run.TaskID, Log: true}] = true
	return tx.q.TrimLog(ctx, db.TrimLogParams{RunID: run.ID, N: n - MaxLogLines})
}

// Log returns up to most of a run's log lines after line number after.
func (r reader) Log(ctx context.Context, runID string, after int64, most int) ([]LogLine, error) {
	rows, err := r.q.LogLines(ctx, db.LogLinesParams{RunID: runID, N: after, Limit: rowLimit(most)})
	return many(rows, err, func(row db.LogLinesRow) (LogLine, error) {
		return LogLine{N: row.N, At: instant(row.At), Kind: row.Kind, Text: row.Text}, nil
	})
}

// Node is a server process that runs agents.
type Node struct {
	Name    string
	Host    string
	Size    int    // how many runs it takes at once
	Sandbox string // what confines its agents, or why nothing does
	SeenAt  time.Time
}

// SeeNode records that a node is up now.
func (tx *Tx) SeeNode(ctx context.Context, node Node) error {
	return tx.q.SeeNode(ctx, db.SeeNodeParams{Name: node.Name, Host: node.Host, Size: int64(node.Size), Sandbox: node.Sandbox, SeenAt: millis(tx.now())})
}

// Nodes returns every node that has run agents for this database.
func (r reader) Nodes(ctx context.Context) ([]Node, error) {
	rows, err := r.q.Nodes(ctx)
	return many(rows, err, func(row db.Node) (Node, error) {
		return Node{Name: row.Name, Host: row.Host, Size: int(row.Size), Sandbox: row.Sandbox, SeenAt: instant(row.SeenAt)}, nil
	})
}
