package store

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
)

const (
	bigID     = int64(1) << 40 // GitHub's ids have outgrown 32 bits
	leaseTerm = 15 * time.Second
)

var (
	dawn       = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	maintainer = resume.Actor{ID: bigID + 7, Login: "alice", Kind: resume.Human, Access: resume.AdminAccess}
	appRepo    = resume.Repo{ID: bigID + 1, Name: "acme/app", UpdatedAt: dawn}
)

// fixture is a store with a clock of its own, one repository and one task.
type fixture struct {
	*Store
	t       *testing.T
	ctx     context.Context
	opts    Options
	elapsed atomic.Int64
	boardID string
	taskID  string
}

// onBothDatabases runs a test on SQLite and on PostgreSQL.
func onBothDatabases(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, newFixture(t, "")) })
	t.Run("postgres", func(t *testing.T) { test(t, newFixture(t, testenv.Postgres(t))) })
}

func newFixture(t *testing.T, url string) *fixture {
	f := &fixture{t: t, ctx: t.Context()}
	f.opts = Options{
		URL: url, DataDir: t.TempDir(), Defaults: resume.Settings{Mode: resume.Auto, BranchPrefix: "agent"},
		Now: func() time.Time { return dawn.Add(time.Duration(f.elapsed.Load())) },
	}
	f.Store = f.open()
	f.boardID = f.seeRepo(appRepo, bigID).ID
	f.taskID = f.seeItem(appRepo, resume.Item{Number: 1, Title: "Add login", UpdatedAt: dawn}).ID
	return f
}

func (f *fixture) open() *Store {
	s := must(Open(f.ctx, f.opts))
	f.t.Cleanup(func() { check(s.Close()) })
	return s
}

func (f *fixture) pass(d time.Duration) { f.elapsed.Add(int64(d)) }

func (f *fixture) update(fn func(*Tx) error) {
	f.t.Helper()
	if err := f.Update(f.ctx, fn); err != nil {
		f.t.Fatal(err)
	}
}

// inTx returns what fn made in a transaction.
func inTx[T any](f *fixture, fn func(*Tx) (T, error)) (value T) {
	f.t.Helper()
	f.update(func(tx *Tx) (err error) { value, err = fn(tx); return err })
	return value
}

func (f *fixture) seeRepo(repo resume.Repo, installationID int64) resume.Board {
	return must(f.Board(f.ctx, inTx(f, func(tx *Tx) (string, error) { return tx.SeeRepo(f.ctx, repo, installationID) })))
}

func (f *fixture) seeItem(repo resume.Repo, item resume.Item) resume.Task {
	return inTx(f, func(tx *Tx) (resume.Task, error) {
		id, _, err := tx.SeeItem(f.ctx, repo, must(tx.SeeRepo(f.ctx, repo, 0)), item)
		check(err)
		return tx.Task(f.ctx, id)
	})
}

func (f *fixture) decide(taskID string, event resume.Event) resume.Decision {
	f.t.Helper()
	return inTx(f, func(tx *Tx) (resume.Decision, error) {
		state := must(tx.State(f.ctx, taskID, event))
		state.Policy = resume.Policy{Names: resume.DefaultNames(), Agents: []string{"claude"}, DefaultAgent: "claude", Lease: leaseTerm, LimitBackoff: time.Hour}
		d := resume.Decide(state, event)
		if d.Refusal != nil {
			return d, d.Refusal
		}
		return d, tx.Apply(f.ctx, state, d)
	})
}

func (f *fixture) request(taskID, verb, args string) resume.Decision {
	f.t.Helper()
	return f.decide(taskID, resume.Request{By: maintainer, Command: resume.Command{Verb: verb, Args: args}})
}

func (f *fixture) queueRun(taskID string) resume.Run { return f.request(taskID, "start", "").Runs[0] }

func (f *fixture) startRun(taskID string) resume.Run {
	return f.decide(taskID, resume.Claim{RunID: f.queueRun(taskID).ID, Node: "one"}).Runs[0]
}

func (f *fixture) jobCount(kind string) (n int) {
	check(f.readDB.QueryRowContext(f.ctx, "SELECT COUNT(*) FROM river_job WHERE kind = $1", kind).Scan(&n))
	return n
}

func (f *fixture) loseJobs() { must(f.writeDB.ExecContext(f.ctx, "DELETE FROM river_job")) }

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing came in a minute")
		panic("unreachable")
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func failsWith(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got error %v, want %v", what, err, want)
	}
}
