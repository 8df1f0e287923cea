package store

import (
	"context"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

func (f *fixture) limitRuns(n int) {
	f.update(func(tx *Tx) error {
		return tx.ChangeBoard(f.ctx, f.boardID, func(own *resume.Overrides) { own.MaxLiveRuns = &n })
	})
}

func (f *fixture) queueOther(number int) resume.Run {
	f.pass(time.Second)
	return f.queueRun(f.seeItem(appRepo, resume.Item{Number: number, Title: "Other"}).ID)
}

// onOffer returns the numbers of the tasks whose queued run has a job after a round of Rearm.
func (f *fixture) onOffer() (numbers []int) {
	check(f.Rearm(f.ctx))
	rows := must(f.readDB.QueryContext(f.ctx, `SELECT t.number FROM runs r JOIN tasks t ON t.id = r.task_id WHERE r.status = 'queued' AND r.job_id <> 0 ORDER BY 1`))
	defer rows.Close()
	for rows.Next() {
		var n int
		check(rows.Scan(&n))
		numbers = append(numbers, n)
	}
	check(rows.Err())
	return numbers
}

func (f *fixture) claim(run resume.Run, node string) resume.Run {
	return f.decide(run.TaskID, resume.Claim{RunID: run.ID, Node: node}).Runs[0]
}

func (f *fixture) seeNodes(names ...string) {
	for _, name := range names {
		f.update(func(tx *Tx) error { return tx.SeeNode(f.ctx, Node{Name: name, Host: name, Size: 1}) })
	}
}

func TestRunsBehindTheLimitWaitWithoutJobsAndStartOldestFirst(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.limitRuns(1)
		first := f.startRun(f.taskID)
		second, third, fourth := f.queueOther(2), f.queueOther(3), f.queueOther(4)
		f.pass(jobPatience)
		equal(t, "while the board is full", []any{f.onOffer(), f.jobCount("run")}, []any{[]int(nil), 1})

		f.decide(f.taskID, resume.Ended{Lease: first.Lease(), Failure: resume.UsageLimit})
		f.queueOther(5) // before anyone has noticed the free place
		equal(t, "behind a parked run", f.onOffer(), []int{2})
		f.claim(second, "one")
		equal(t, "while that runs", f.onOffer(), nil)

		f.limitRuns(3)
		equal(t, "with a higher limit", f.onOffer(), []int{3, 4})
		f.request(third.TaskID, "stop", "")
		equal(t, "after one was stopped", f.onOffer(), []int{4, 5})

		f.limitRuns(1)
		f.pass(jobPatience)
		equal(t, "with a lower limit", f.onOffer(), nil)
		failsWith(t, "a runner's wish to keep the job of a run that waits again", f.snooze(f.ctx, fourth.ID, time.Second), nil)

		f.limitRuns(2)
		f.pass(2 * time.Hour)
		equal(t, "once the oldest is parked no more", f.onOffer(), []int{1})
	})
}

func TestRunGoesFirstToTheNodeWithItsTree(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.seeNodes("one", "two")
		f.decide(f.taskID, resume.Ended{Lease: f.startRun(f.taskID).Lease(), Read: true})
		f.loseJobs()
		offers := make(chan string, 9)
		workAs := func(node string) (stop func()) {
			return f.work(Workers{Node: node, RunSlots: 1, Run: func(_ context.Context, id string) (time.Duration, error) {
				offers <- node + " " + id
				return 0, nil
			}})
		}
		workAs("two")
		again, other := f.queueRun(f.taskID), f.queueOther(2)
		equal(t, "the other node passes it over", receive(t, offers), "two "+other.ID)
		stop := workAs("one")
		equal(t, "its own node", receive(t, offers), "one "+again.ID)
		stop()

		f.request(f.taskID, "stop", "")
		again = f.queueRun(f.taskID)
		f.pass(headStart)
		check(f.Rearm(f.ctx))
		equal(t, "when its own node does not come", receive(t, offers), "two "+again.ID)

		f.request(f.taskID, "stop", "")
		f.claim(other, "one")
		again = f.queueRun(f.taskID)
		equal(t, "at once when its own node is full", receive(t, offers), "two "+again.ID)
	})
}

func TestCrashedRunLeavesNoJob(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		fetchAll := func() {
			must(f.writeDB.ExecContext(f.ctx, "UPDATE river_job SET state = 'running', attempted_at = created_at WHERE queue = 'runs'"))
		}
		crashed := f.startRun(f.taskID)
		healthy := f.claim(f.queueOther(2), "two")
		fetchAll()
		f.pass(leaseTerm)
		f.decide(f.taskID, resume.LeaseExpired{Lease: crashed.Lease()})
		equal(t, "jobs: the healthy run's, and a new one", f.jobCount("run"), 2)

		// This time the runner dies between fetching the job and claiming the run.
		fetchAll()
		f.request(f.taskID, "stop", "")
		f.pass(time.Hour)
		check(f.Prune(f.ctx, time.Hour))
		equal(t, "jobs after pruning", f.jobCount("run"), 1)
		equal(t, "the healthy run", must(f.Run(f.ctx, healthy.ID)).Status, resume.Running)
	})
}
