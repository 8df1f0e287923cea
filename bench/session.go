package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	sessionMB, mostPeakMB = 60, 150
	waitingFiles          = 50_000
)

// measureSession saves and restores a session that does not compress, and then weighs a waiting task.
func measureSession(ctx context.Context, r *rig) ([]row, error) {
	grow := fmt.Sprintf(`[ -f "$REPRISE_STATE_DIR/turns" ] || head -c %d000000 /dev/urandom >"$REPRISE_STATE_DIR/turns"; `, sessionMB)
	d, err := r.addDialogue(ctx, 1, grow+asksEachTime)
	if err != nil {
		return nil, err
	}
	err = errors.Join(d.say(ctx, "@agent yes"), d.say(ctx, "@agent yes"))
	used, usageErr := d.bot.usage()
	if err := errors.Join(err, usageErr); err != nil {
		return nil, err
	}
	disk, err := r.weighWaitingTask(ctx)
	return []row{{
		measure: fmt.Sprintf("Peak memory while saving and restoring a %d MB session", sessionMB), value: fmt.Sprintf("%.0f MB", used.peakMB),
		target: fmt.Sprintf("at most %d MB", mostPeakMB), met: used.peakMB <= mostPeakMB,
	}, disk}, err
}

func (r *rig) weighWaitingTask(ctx context.Context) (row, error) {
	d, err := r.addDialogue(ctx, waitingFiles, asksEachTime)
	if err != nil {
		return row{}, err
	}
	data := dataDir(d.site.dir)
	own := func() float64 {
		return kilobytes(filepath.Join(data, "homes"), filepath.Join(data, "repos", d.site.boardID(), "trees"))
	}
	withTree := own()
	d.bot.stop(os.Interrupt)
	if _, err := r.serve(ctx, d.site, d.site.dir, idleAgent(), "REPRISE_RUNNER_IDLE_TREES=1ms"); err != nil {
		return row{}, err
	}
	err = until(ctx, "the tree is removed", func() (bool, error) {
		left, _ := filepath.Glob(filepath.Join(data, "homes", "*", "*"))
		return len(left) == 0, nil
	})
	return compare(fmt.Sprintf("A waiting task's files on its runner, %d in its tree", waitingFiles), "%.0f KB", own(), withTree, "before its tree is removed", target{}), err
}

// kilobytes is the disk space that folders' contents take.
func kilobytes(dirs ...string) (total float64) {
	for _, dir := range dirs {
		_ = filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
			if err == nil && name != dir {
				total += float64(info.Sys().(*syscall.Stat_t).Blocks) / 2
			}
			return nil
		})
	}
	return total
}
