package webhook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
)

const (
	kimJSON = `{"id":1,"login":"kim","type":"User"}`
	common  = `"installation":{"id":9},"repository":{"id":7,"full_name":"acme/shop"},"sender":` + kimJSON
	issue   = `"issue":{"number":12,"title":"Log\u0000in","body":null,"user":null,"labels":[{"name":"need-input"}],"updated_at":"2026-10-05T08:03:00Z"}`
	pull    = `"pull_request":{"number":13,"state":"closed","merged_at":"2026-10-05T08:03:00Z","updated_at":"2026-10-05T08:03:00Z","head":{"ref":"b","sha":"c0","repo":{"id":8}}}`

	newComment = `{"action":"created",` + common + `,` + issue + `,"comment":{"id":9007199254740993,"body":"@agent\u0000 a+b & c","user":` + kimJSON +
		`,"author_association":"MEMBER","performed_via_github_app":null,"created_at":"2026-10-05T08:01:00Z","updated_at":"2026-10-05T08:02:00Z"}}`
)

var (
	kim   = resume.Actor{ID: 1, Login: "kim", Kind: resume.Human}
	ghost = resume.Actor{Login: "ghost", Kind: resume.Ghost}
	shop  = resume.Repo{ID: 7, Name: "acme/shop"}
)

func minute(m int) time.Time { return time.Date(2026, 10, 5, 8, m, 0, 0, time.UTC) }

// parse reads a payload after making the given replacements in it.
func parse(t *testing.T, event, data string, oldNew ...string) resume.Delivery {
	t.Helper()
	d, err := Parse("g", event, []byte(strings.NewReplacer(oldNew...).Replace(data)))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNewComment(t *testing.T) {
	member := kim
	member.Insider = true
	equal(t, parse(t, "issue_comment", newComment), resume.Delivery{
		GUID: "g", Event: "issue_comment", Action: "created",
		Installation: resume.Installation{ID: 9, Account: "acme"},
		Repos:        []resume.Repo{shop},
		Activity: &resume.Activity{
			Kind: resume.Commented, At: minute(1), Sender: member,
			Item: resume.Item{Number: 12, Title: "Login", Author: ghost, Labels: []string{"need-input"}, UpdatedAt: minute(3)},
			Comment: &resume.Comment{
				Kind: resume.IssueComment, ID: "9007199254740993", Author: member, Body: "@agent a+b & c",
				CreatedAt: minute(1), UpdatedAt: minute(2),
			},
		},
	})
	onPull := parse(t, "issue_comment", newComment, `"number":12`, `"number":12,"pull_request":{"url":"u"}`)
	equal(t, onPull.Activity.Item.Pull, &resume.PullInfo{})
}

func TestOnlyAUserActingAloneIsHuman(t *testing.T) {
	for want, change := range map[resume.ActorKind][][]string{
		resume.Bot:   {{`"User"`, `"Bot"`}, {`"User"`, `"Mannequin"`}, {`_app":null`, `_app":{"id":5}`}},
		resume.Ghost: {{`"kim"`, `"ghost"`}, {kimJSON, "null"}},
	} {
		for _, oldNew := range change {
			a := parse(t, "issue_comment", newComment, oldNew...).Activity
			equal(t, []resume.ActorKind{a.Sender.Kind, a.Comment.Author.Kind}, []resume.ActorKind{want, want})
		}
	}
}

func TestEdits(t *testing.T) {
	edit := strings.Replace(newComment, `"created",`, `"edited","changes":{"body":{"from":"old"}},`, 1)
	own := parse(t, "issue_comment", edit).Activity
	equal(t, []any{own.Kind, own.At, *own.Previous, own.Comment.Editor}, []any{resume.CommentEdited, minute(2), "old", resume.Actor{}})

	tick := parse(t, "issue_comment", edit, `"user":`+kimJSON, `"user":{"id":2,"login":"app[bot]","type":"Bot"}`, `_app":null`, `_app":{}`).Activity
	equal(t, []resume.Actor{tick.Sender, tick.Comment.Editor}, []resume.Actor{kim, kim})

	equal(t, parse(t, "issue_comment", newComment, `"created"`, `"edited"`).Activity.Previous, nil)
	equal(t, parse(t, "issue_comment", newComment, `"created"`, `"deleted"`).Activity.Kind, resume.CommentDeleted)
}

func TestReviewsAndDiffComments(t *testing.T) {
	const review = `{"action":"submitted",` + common + `,` + pull +
		`,"review":{"id":4,"body":null,"state":"changes_requested","submitted_at":"2026-10-05T08:01:00Z","user":` + kimJSON + `}}`
	a := parse(t, "pull_request_review", review).Activity
	equal(t, a.Item.Pull, &resume.PullInfo{HeadRepoID: 8, HeadRef: "b", HeadSHA: "c0", Merged: true})
	equal(t, a.Comment, &resume.Comment{
		Kind: resume.ReviewComment, ID: "4", Author: kim, ReviewID: 4, ChangesRequested: true, CreatedAt: minute(1), UpdatedAt: minute(1),
	})
	equal(t, parse(t, "pull_request_review", review, `"submitted"`, `"edited"`).Activity.Comment.UpdatedAt, minute(3))
	equal(t, parse(t, "pull_request_review", review, `"submitted"`, `"dismissed"`).Activity.Kind, resume.ItemSeen)
	equal(t, parse(t, "pull_request_review", review, "changes_requested", "pending").Activity, nil)

	const reply = `{"action":"created",` + common + `,` + pull +
		`,"comment":{"id":6,"in_reply_to_id":5,"pull_request_review_id":4,"path":"a.go","line":null,"original_line":3,"diff_hunk":"@@"}}`
	equal(t, parse(t, "pull_request_review_comment", reply).Activity.Comment, &resume.Comment{
		Kind: resume.DiffComment, ID: "6", Author: ghost, ReviewID: 4, ThreadID: 5, Path: "a.go", Line: 3, Hunk: "@@",
	})
}

func TestItemEvents(t *testing.T) {
	const event = `{"action":"ACTION",` + common + `,` + issue +
		`,"label":{"name":"agent"},"changes":{"new_issue":{"number":2},"new_repository":{"id":8,"full_name":"acme/web"}}}`
	for action, want := range map[string]resume.Activity{
		"opened":      {Kind: resume.ItemSeen},
		"invented":    {Kind: resume.ItemSeen},
		"closed":      {Kind: resume.ItemClosed},
		"reopened":    {Kind: resume.ItemReopened},
		"deleted":     {Kind: resume.ItemDeleted},
		"labeled":     {Kind: resume.Labeled, Label: "agent"},
		"unlabeled":   {Kind: resume.Unlabeled, Label: "agent"},
		"transferred": {Kind: resume.ItemTransferred, MovedTo: &resume.Place{Repo: resume.Repo{ID: 8, Name: "acme/web"}, Number: 2}},
	} {
		got := parse(t, "issues", event, "ACTION", action).Activity
		want.At, want.Sender, want.Item = minute(3), kim, got.Item
		equal(t, *got, want)
	}
}

func TestOnlyAFailedCheckOnAPullRequestsHeadCounts(t *testing.T) {
	const check = `{"action":"completed",` + common + `,"check_run":{"id":3,"name":"ci","head_sha":"c0","conclusion":"failure",` +
		`"output":{"title":"Red","summary":null,"text":"Why"},"pull_requests":[` +
		`{"number":1,"head":{"sha":"c0"},"base":{"repo":{"id":99}}},{"number":13,"head":{"sha":"c0"},"base":{"repo":{"id":7}}}]}}`
	a := parse(t, "check_run", check).Activity
	equal(t, []any{a.Kind, a.Item.Number, *a.Check}, []any{resume.CheckFailed, 13, resume.Check{ID: 3, Name: "ci", HeadSHA: "c0", Output: "Red\n\nWhy"}})
	equal(t, parse(t, "check_run", check, "failure", "success").Activity, nil)
	equal(t, parse(t, "check_run", check, `"head_sha":"c0"`, `"head_sha":"old"`).Activity, nil)
}

func TestBoardEvents(t *testing.T) {
	const event = `{"action":"ACTION","installation":{"id":9,"account":{"login":"acme"}},"FIELD":[{"id":7,"full_name":"acme/shop"}],` +
		`"repository":{"id":7,"full_name":"acme/shop"}}`
	for _, tc := range []struct {
		event, action, field string
		all, one             resume.BoardStatus
		renamed              bool
	}{
		{"installation", "created", "repositories", "", resume.BoardActive, false},
		{"installation", "deleted", "repositories", resume.BoardUninstalled, resume.BoardUninstalled, false},
		{"installation", "suspend", "repositories", resume.BoardSuspended, resume.BoardSuspended, false},
		{"installation", "unsuspend", "repositories", resume.BoardActive, "", false},
		{"installation_repositories", "added", "repositories_added", "", resume.BoardActive, false},
		{"installation_repositories", "removed", "repositories_removed", "", resume.BoardUninstalled, false},
		{"repository", "renamed", "", "", "", true},
		{"repository", "transferred", "", "", "", true},
		{"repository", "archived", "", "", resume.BoardArchived, false},
		{"repository", "unarchived", "", "", resume.BoardActive, false},
		{"repository", "deleted", "", "", resume.BoardDeleted, false},
		{"ping", "", "", "", "", false},
	} {
		equal(t, parse(t, tc.event, event, "ACTION", tc.action, "FIELD", tc.field), resume.Delivery{
			GUID: "g", Event: tc.event, Action: tc.action,
			Installation: resume.Installation{ID: 9, Account: "acme", Status: tc.all},
			Repos:        []resume.Repo{{ID: 7, Name: "acme/shop", Status: tc.one, Renamed: tc.renamed}},
		})
	}
}

func TestUnexpectedShapesAreIgnored(t *testing.T) {
	deliveries := []resume.Delivery{parse(t, "star", newComment), parse(t, "pull_request", newComment)}
	for _, data := range []string{"{}", "null", "[]", `"text"`, `{"issue":7}`} {
		deliveries = append(deliveries, parse(t, "issue_comment", data), parse(t, "installation", data))
	}
	for old, changed := range map[string]string{`"number":12`: `"number":"12"`, "2026-10-05T08:01:00Z": "Monday", `"comment"`: `"other"`} {
		deliveries = append(deliveries, parse(t, "issue_comment", newComment, old, changed))
	}
	for _, d := range deliveries {
		if d.Ignored == "" || d.Activity != nil || d.Repos != nil || d.Installation.ID != 0 {
			t.Errorf("got %+v", d)
		}
	}
}

type exampleSet struct {
	Name     string
	Examples []json.RawMessage
}

func octokitExamples(tb testing.TB) []exampleSet {
	files, _ := filepath.Glob(filepath.Join(testenv.NodePackage(tb, "@octokit/webhooks-examples"), "*", "index.json"))
	var all []exampleSet
	for _, file := range files {
		var sets []exampleSet
		data, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(data, &sets)
		}
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, sets...)
	}
	if len(all) == 0 {
		tb.Fatal("the package has no examples")
	}
	return all
}

func TestOctokitExamples(t *testing.T) {
	for _, set := range octokitExamples(t) {
		mayIgnore := readerOf(set.Name) == nil || set.Name == "ping" || set.Name == "check_run" || set.Name == "status"
		onItem := !mayIgnore && (strings.HasPrefix(set.Name, "issue") || strings.HasPrefix(set.Name, "pull_request"))
		for i, example := range set.Examples {
			d, err := Read(with(signed(string(example), secret), "X-GitHub-Event", set.Name), secret)
			switch {
			case err != nil, strings.HasPrefix(d.Ignored, "unexpected"), d.Ignored != "" && !mayIgnore:
				t.Errorf("%s example %d: error %v, ignored %q", set.Name, i, err, d.Ignored)
			case onItem && (d.Activity.At.IsZero() || d.Activity.Sender.Kind == resume.Ghost || d.Installation.Account == ""):
				t.Errorf("%s example %d: got %+v", set.Name, i, d.Activity)
			}
		}
	}
}

func BenchmarkParseComment(b *testing.B) {
	var example []byte
	for _, set := range octokitExamples(b) {
		if set.Name == "issue_comment" && example == nil {
			example = set.Examples[0]
		}
	}
	b.SetBytes(int64(len(example)))
	for b.Loop() {
		if _, err := Parse("g", "issue_comment", example); err != nil {
			b.Fatal(err)
		}
	}
}
