package api_test

import (
	"testing"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

func TestACommentSentAgainIsStoredOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		task := w.task(w.board("notes"))
		at := "/api/tasks/" + task.ID
		comment := wire.NewComment{Body: "/agent block Which?", Key: "one", Seen: get[wire.Why](w, at+"/why").Standing}
		first := read[wire.Result](w, 201, "POST "+at+"/comments", asJSON(comment))
		again := read[wire.Result](w, 201, "POST "+at+"/comments", asJSON(comment))
		equal(t, "the repeat's comment and action", [2]string{again.Comment.ID, again.Action}, [2]string{first.Comment.ID, ""})

		comment.Key = "two"
		w.refused(409, "POST "+at+"/comments", asJSON(comment), "has changed")
		w.expect(201, "POST "+at+"/comments", asJSON(wire.NewComment{Body: "Other words", Key: "one"}))
		detail := get[wire.TaskDetail](w, at)
		equal(t, "comments and questions", [2]int{len(detail.Comments), len(detail.Questions)}, [2]int{2, 1})
	})
}

func TestACommandCountsOnlyForTheStandingThatWasSeen(t *testing.T) {
	w := newWorld(t, setup{})
	task := w.task(w.board("notes"))
	at := "/api/tasks/" + task.ID
	w.command(task, "block", "First?")
	stop := wire.Command{Verb: "stop", Seen: get[wire.Why](w, at+"/why").Standing}
	w.command(task, "block", "Second?")
	w.refused(409, "POST "+at+"/commands", asJSON(stop), "has changed")
	stop.Seen = get[wire.Why](w, at+"/why").Standing
	w.expect(200, "POST "+at+"/commands", asJSON(stop))
}

func TestATaskSentAgainIsMadeOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		add := "POST /api/projects/" + w.board("notes").ID + "/tasks"
		var numbers [4]int
		for i, key := range []string{"one", "one", "two", ""} {
			numbers[i] = read[wire.Task](w, 201, add, asJSON(wire.NewTask{Title: "Tidy up", Key: key})).Number
		}
		equal(t, "the tasks' numbers", numbers, [4]int{1, 1, 2, 3})
	})
}
