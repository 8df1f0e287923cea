package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

func TestLocalBoards(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.pass(time.Second)
		board := inTx(f, func(tx *Tx) (resume.Board, error) { return tx.CreateLocalBoard(f.ctx, "Work", "wrk", "") })
		equal(t, "by name", must(f.BoardByName(f.ctx, "WORK")), board)
		equal(t, "by prefix", must(f.BoardByPrefix(f.ctx, "Wrk")), board)
		equal(t, "boards after the first", must(f.Boards(f.ctx))[1:], []resume.Board{board})
		for _, clash := range [][2]string{{"work", "NEW"}, {"new", "WRK"}} {
			failsWith(t, clash[0], f.Update(f.ctx, func(tx *Tx) error { return errOf(tx.CreateLocalBoard(f.ctx, clash[0], clash[1], "")) }), ErrExists)
		}
		for want := 1; want <= 2; want++ {
			equal(t, "number", inTx(f, func(tx *Tx) (resume.Task, error) { return tx.CreateLocalTask(f.ctx, board.ID, "x", "") }).Number, want)
		}
		equal(t, "tasks in todo", len(must(f.TaskIDs(f.ctx, board.ID, resume.Todo))), 2)

		f.update(func(tx *Tx) error {
			return tx.SetBoardDefaults(f.ctx, resume.Overrides{Mode: new(resume.Manual), FollowUp: new(true)})
		})
		f.request(f.taskID, "mode", "command")
		equal(t, "own over chosen over the file's", must(f.Board(f.ctx, f.boardID)).Settings,
			resume.Settings{Mode: resume.OnCommand, FollowUp: true, BranchPrefix: "agent"})
	})
}

func TestLatePayloadsUndoNothing(t *testing.T) {
	type payload struct {
		name         string
		minute       int // of the repository's updated_at; zero if the payload has none
		installation int64
		status       resume.BoardStatus
	}
	tests := map[string]struct {
		payloads []payload // after {"acme/a", 1, 5}
		want     string
	}{
		"rename":              {[]payload{{"acme/b", 2, 5, ""}, {"acme/a", 1, 5, ""}, {"acme/a", 0, 5, ""}}, "acme/b 5 active"},
		"rename and back":     {[]payload{{"acme/a", 3, 5, ""}, {"acme/b", 2, 5, ""}}, "acme/a 5 active"},
		"account renamed":     {[]payload{{"corp/a", 1, 5, ""}}, "corp/a 5 active"},
		"removed":             {[]payload{{"acme/a", 0, 5, resume.BoardUninstalled}, {"acme/a", 2, 5, ""}}, "acme/a 5 uninstalled"},
		"added again":         {[]payload{{"acme/a", 0, 5, resume.BoardUninstalled}, {"acme/a", 0, 5, resume.BoardActive}}, "acme/a 5 active"},
		"reinstalled":         {[]payload{{"acme/a", 0, 5, resume.BoardUninstalled}, {"acme/a", 1, 6, ""}}, "acme/a 6 active"},
		"late removal":        {[]payload{{"acme/a", 1, 6, ""}, {"acme/a", 0, 5, resume.BoardUninstalled}}, "acme/a 6 active"},
		"late addition":       {[]payload{{"acme/a", 1, 6, ""}, {"acme/a", 0, 5, resume.BoardActive}}, "acme/a 6 active"},
		"late rename":         {[]payload{{"acme/a", 1, 6, ""}, {"acme/b", 2, 5, ""}}, "acme/b 6 active"},
		"to an older account": {[]payload{{"corp/a", 2, 3, ""}, {"acme/a", 1, 5, ""}, {"acme/a", 0, 5, resume.BoardUninstalled}}, "corp/a 3 active"},
	}
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		var id int64
		for name, test := range tests {
			id++
			var board resume.Board
			for _, p := range append([]payload{{"acme/a", 1, 5, ""}}, test.payloads...) {
				repo := resume.Repo{ID: id, Name: p.name, Status: p.status}
				if p.minute > 0 {
					repo.UpdatedAt = dawn.Add(time.Duration(p.minute) * time.Minute)
				}
				board = f.seeRepo(repo, p.installation)
			}
			equal(t, name, fmt.Sprintf("%s %d %s", board.Name, board.InstallationID, board.Status), test.want)
		}

		heir := f.seeRepo(resume.Repo{ID: 99, Name: "Acme/App", UpdatedAt: dawn.Add(time.Hour)}, bigID)
		equal(t, "the name's present holder", must(f.BoardByName(f.ctx, "acme/app")).ID, heir.ID)
	})
}

func TestInstallationStatus(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		archived := f.seeRepo(resume.Repo{ID: 2, Name: "acme/old", Status: resume.BoardArchived}, bigID)
		for _, step := range []struct {
			set     resume.BoardStatus
			changed int
			want    string
		}{
			{resume.BoardSuspended, 1, "suspended archived"},
			{resume.BoardActive, 1, "active archived"},
			{resume.BoardUninstalled, 2, "uninstalled uninstalled"},
			{resume.BoardActive, 0, "uninstalled uninstalled"}, // a late unsuspend
		} {
			changed := inTx(f, func(tx *Tx) ([]string, error) { return tx.SetInstallationStatus(f.ctx, bigID, step.set) })
			equal(t, "boards changed", len(changed), step.changed)
			equal(t, "statuses", fmt.Sprintf("%s %s", must(f.Board(f.ctx, f.boardID)).Status, must(f.Board(f.ctx, archived.ID)).Status), step.want)
		}
		board := f.seeRepo(appRepo, bigID+1)
		equal(t, "reinstalled", []any{board.Status, board.InstallationID, board.RepoID}, []any{resume.BoardActive, bigID + 1, appRepo.ID})
	})
}
