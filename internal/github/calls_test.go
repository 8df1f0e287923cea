package github_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

// scenarios make every call that the client has. They run once on their own,
// and once more under GitHub's OpenAPI description.
var scenarios = map[string]func(*testing.T, *world){
	"discussion": testDiscussion, "search": testSearch, "jobs and statuses": testJobsAndStatuses,
	"app": testApp, "repository": testRepository, "labels": testLabels, "comments": testComments, "pulls": testPulls,
	"checks": testChecks, "deliveries": testDeliveries, "polling": testPolling, "sign-in": testSignIn, "manifest": testManifest,
	"reviews": testReviews, "branches": testBranches, "attachments": testAttachments, "merging": testMerging,
}

func TestCalls(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) { scenario(t, newWorld(t, githubsim.Options{MaxPageSize: 2}, github.Options{})) })
	}
}

func testApp(t *testing.T, w *world) {
	ctx := t.Context()
	app := must(w.App(ctx))
	equal(t, "app", []any{app.Slug, app.Permissions["issues"], app.ServerTime.IsZero()}, []any{"reprise", "write", false})
	equal(t, "hook without a URL", must(w.HookConfig(ctx)), github.HookConfig{})
	equal(t, "by id", must(w.UserByID(ctx, w.ref.Installation, w.alice.ID)).Login, "alice")
	equal(t, "bot", must(w.BotUser(ctx, w.ref.Installation)).ID, w.sim.Bot.ID)
	must(w.sim.AddRepo("b/b", nil))
	must(w.sim.AddRepo("c/c", nil)).Suspend()
	all := must(w.Installations(ctx))
	equal(t, "installations", []any{len(all), all[0].SuspendedAt.IsZero(), all[2].SuspendedAt.IsZero()}, []any{3, true, false})
	equal(t, "token form", len(must(w.GitToken(ctx, w.ref)).Value) > 500, true)
}

func testRepository(t *testing.T, w *world) {
	ctx := t.Context()
	equal(t, "branch", must(w.Repository(ctx, w.ref)).DefaultBranch, "main")
	equal(t, "title", must(w.Issue(ctx, w.ref, 1)).Title, "Add login")
	opened := must(w.CreateIssue(ctx, w.ref, "Add logout", "Soon."))
	equal(t, "new issue", []string{must(w.Issue(ctx, w.ref, opened.Number)).Body, opened.User.Type}, []string{"Soon.", "Bot"})
	for role, want := range map[githubsim.Role]bool{"admin": true, "maintain": true, "write": true, "triage": false, "read": false} {
		w.repo.AddMember("bob", role)
		got := must(w.Permission(ctx, w.ref, "bob"))
		equal(t, "permission", []any{got.Role, got.CanWrite()}, []any{string(role), want})
	}
	equal(t, "unknown user", must(w.Permission(ctx, w.ref, "nobody")).Level, "none")
	equal(t, "file", string(must(w.File(ctx, w.ref, ".github/a #1?.yml", 12))), "setup: make\n")
	for path, want := range map[string]github.Cause{"README.md": github.TooLarge, "absent": github.NotFound} {
		_, err := w.File(ctx, w.ref, path, 5)
		equal(t, path, github.CauseOf(err), want)
	}
}

func testLabels(t *testing.T, w *world) {
	ctx := t.Context()
	w.issue.Label(w.alice, "Need-Input")
	check(w.EnsureLabels(ctx, w.ref, github.Label{Name: "need-input"}, github.Label{Name: "a/b?c", Color: "ff0000"}))
	equal(t, "defined", w.repo.Labels(), []string{"Need-Input", "a/b?c"})
	check(w.AddLabels(ctx, w.ref, 1, "a/b?c", "agent:working"))
	equal(t, "count", len(must(w.Labels(ctx, w.ref, 1))), 3)
	check(w.RemoveLabel(ctx, w.ref, 1, "a/b?c"))
	check(w.RemoveLabel(ctx, w.ref, 1, "a/b?c"))
	equal(t, "left", w.issue.Labels(), []string{"Need-Input", "agent:working"})
}

func testComments(t *testing.T, w *world) {
	const marker = "<!-- run:1 -->"
	ctx, pull := t.Context(), w.openPull("work")
	top := pull.Review(w.alice, githubsim.Commented, "", githubsim.DiffComment{Path: "a.go", Line: 1, Body: "Why?"}).Comments[0]
	for thread, theirs := range map[github.Thread]*githubsim.Comment{
		w.thread:                               w.issue.CommentViaApp(w.alice, marker),
		{Number: pull.Number, ReplyTo: top.ID}: top,
	} {
		theirs.Reply(w.alice, marker)
		theirs.Reply(w.sim.AddUser("other[bot]"), marker)
		_, found, err := w.FindOwnComment(ctx, w.ref, thread, marker)
		equal(t, "found in others' comments", must(found, err), false)

		ours := must(w.CreateComment(ctx, w.ref, thread, "Working "+marker, github.Normal))
		must(w.EditComment(ctx, w.ref, thread.Kind(), ours.ID, "Done "+marker, github.Progress))
		got, _, err := w.FindOwnComment(ctx, w.ref, thread, marker)
		equal(t, "our comment", []any{got.ID, got.Body, err}, []any{ours.ID, "Done " + marker, nil})

		check(w.React(ctx, w.ref, thread.Kind(), theirs.ID, "eyes"))
		check(w.React(ctx, w.ref, thread.Kind(), theirs.ID, "eyes"))
		equal(t, "reactions", theirs.Reactions(), []string{"eyes"})
	}
	equal(t, "through an App", must(w.Comments(ctx, w.ref, 1, github.IssueComment))[0].ViaApp != nil, true)
}

func testPulls(t *testing.T, w *world) {
	ctx := t.Context()
	fork := must(w.repo.Fork(w.alice))
	must(fork.Push(w.alice, "agent/1", "Theirs", githubsim.Files{"b.go": "b"}))
	theirs := must(w.repo.OpenPullRequest(w.alice, githubsim.NewPullRequest{Title: "Theirs", Head: "agent/1", HeadRepo: fork}))
	equal(t, "from a fork", must(w.PullRequest(ctx, w.ref, theirs.Number)).FromFork(), true)
	_, found, err := w.FindPullRequest(ctx, w.ref, "agent/1")
	equal(t, "found the fork's", must(found, err), false)

	sha := must(w.repo.Push(w.sim.Bot, "agent/1", "Ours", githubsim.Files{"a.go": "a"}))
	want := github.NewPullRequest{Title: "Add login", Body: "Closes #1", Head: "agent/1", Base: "main"}
	ours := must(w.CreatePullRequest(ctx, w.ref, want))
	equal(t, "head", ours.Head.SHA, sha)
	equal(t, "repeated", must(w.CreatePullRequest(ctx, w.ref, want)).Number, ours.Number)

	pull := w.repo.PullRequests()[1]
	pull.Review(w.alice, githubsim.Commented, "", githubsim.DiffComment{Path: "a.go", Line: 1, Body: "Earlier"})
	review := pull.Review(w.alice, githubsim.ChangesRequested, "No", githubsim.DiffComment{Path: "a.go", Line: 7, Body: "Rename"})
	equal(t, "state", must(w.Review(ctx, w.ref, pull.Number, review.ID)).State, "CHANGES_REQUESTED")
	comments := must(w.ReviewComments(ctx, w.ref, pull.Number, review.ID))
	equal(t, "diff comments", []any{len(comments), comments[0].Path, comments[0].Line}, []any{1, "a.go", 7})

	check(pull.Merge(w.alice))
	equal(t, "merged, issue open", []bool{must(w.PullRequest(ctx, w.ref, pull.Number)).Merged(), w.issue.IsOpen()}, []bool{true, false})
}

func testBranches(t *testing.T, w *world) {
	ctx, pull := t.Context(), w.openPull("work")
	equal(t, "installation", must(w.InstallationOf(ctx, w.ref)).ID, w.ref.Installation)
	check(w.ClosePullRequest(ctx, w.ref, pull.Number))
	check(w.CloseIssue(ctx, w.ref, w.issue.Number))
	equal(t, "open", []bool{pull.IsOpen(), w.issue.IsOpen()}, []bool{false, false})

	w.repo.BlockDeletions("wo*")
	w.repo.ListRule("*", githubsim.Rule{Type: "branch_name_pattern", Parameters: &githubsim.RulePattern{Operator: "starts_with", Pattern: "a.", Negate: true}})
	rules := must(w.BranchRules(ctx, w.ref, "work/new"))
	equal(t, "rules", []any{len(rules), rules[0].Type, rules[1].Pattern.Allows("a.b"), rules[1].Pattern.Allows("ab")}, []any{2, "deletion", false, true})
	equal(t, "guarded", github.CauseOf(w.DeleteBranch(ctx, w.ref, "work")), github.Refused)
	equal(t, "kept", must(w.HasBranch(ctx, w.ref, "work")), true)
	w.repo.ClearRules()
	check(w.DeleteBranch(ctx, w.ref, "work"))
	check(w.DeleteBranch(ctx, w.ref, "work"))
	equal(t, "deleted", must(w.HasBranch(ctx, w.ref, "work")), false)
}

func testChecks(t *testing.T, w *world) {
	id := w.openPull("work").CompleteCheck(githubsim.Check{
		Name: "test", Conclusion: "failure", Summary: "1 failed", Annotations: []githubsim.Annotation{{Path: "a.go", Line: 3, Message: "boom"}},
	})
	equal(t, "polled", must(w.PollCheckRuns(t.Context(), w.ref, "work", "")).Items[0].Value.ID, id)
	equal(t, "annotations", must(w.Annotations(t.Context(), w.ref, id)),
		[]github.Annotation{{Path: "a.go", StartLine: 3, EndLine: 3, Level: "failure", Message: "boom"}})
}

func testDeliveries(t *testing.T, w *world) {
	ctx := t.Context()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	w.sim.SetWebhookURL(receiver.URL)
	equal(t, "hook", must(w.HookConfig(ctx)).URL, receiver.URL)
	for _, body := range []string{"a", "b", "c"} {
		w.issue.Comment(w.alice, body)
	}
	check(w.sim.Flush(ctx))
	first, cursor, err := w.Deliveries(ctx, "")
	check(err)
	rest, cursor, err := w.Deliveries(ctx, cursor)
	check(err)
	oldest := w.sim.Deliveries()[0]
	equal(t, "log", []any{len(first), len(rest), cursor, rest[0].ID, rest[0].StatusCode}, []any{2, 1, "", oldest.ID, 404})
	equal(t, "payload", must(w.DeliveryPayload(ctx, oldest.ID)), json.RawMessage(oldest.Payload))
}

func testPolling(t *testing.T, w *world) {
	ctx, pull := t.Context(), w.openPull("work")
	old := w.issue.Comment(w.alice, "old")
	w.issue.Label(w.alice, "old")
	w.sim.Tick()
	for _, text := range []string{"a", "b", "c"} {
		w.issue.Comment(w.alice, text)
		w.issue.Label(w.alice, text)
	}
	since := must(w.Comments(ctx, w.ref, 1, github.IssueComment))[1].CreatedAt

	comments := must(w.PollComments(ctx, w.ref, github.IssueComment, since, ""))
	equal(t, "comments", []any{len(comments.Items), comments.Items[0].Value.Body}, []any{3, "a"})
	equal(t, "raw", strings.Contains(string(comments.Items[0].Raw), `"author_association"`), true)
	quota := w.Quotas()[w.ref.Installation]
	again := must(w.PollComments(ctx, w.ref, github.IssueComment, since, comments.ETag))
	equal(t, "second poll", []any{again.Unchanged, again.ETag, w.Quotas()[w.ref.Installation]}, []any{true, comments.ETag, quota})
	w.sim.Tick()
	old.Edit(w.alice, "edited")
	equal(t, "after an edit", must(w.PollComments(ctx, w.ref, github.IssueComment, since, again.ETag)).Items[3].Value.Body, "edited")

	events := must(w.PollIssueEvents(ctx, w.ref, since, "")).Items
	equal(t, "events", []any{len(events), events[0].Value.Label.Name, events[0].Value.Actor.Login}, []any{3, "a", "alice"})
	equal(t, "issues", len(must(w.PollIssues(ctx, w.ref, since, "")).Items), 1)
	equal(t, "repositories", must(w.PollRepositories(ctx, w.ref.Installation, "")).Items[0].Value.ID, w.repo.ID)

	review := func() {
		pull.Review(w.alice, githubsim.Approved, "", githubsim.DiffComment{Path: "a.go", Line: 1, Body: "Nice"})
	}
	for range 3 {
		review()
	}
	etag := must(w.PollReviews(ctx, w.ref, pull.Number, "")).ETag
	review()
	equal(t, "reviews past the first page", len(must(w.PollReviews(ctx, w.ref, pull.Number, etag)).Items), 4)
	equal(t, "diff comments", len(must(w.PollComments(ctx, w.ref, github.DiffComment, since, "")).Items), 4)
}

func testSignIn(t *testing.T, w *world) {
	const callback = "http://127.0.0.1/callback"
	ctx, verifier := t.Context(), strings.Repeat("v", 43)
	must(w.sim.AddRepo("acme/other", nil))
	page := must(w.AuthorizeURL(callback, "s&1", verifier)) + "&login=alice"
	_, err := w.ExchangeCode(ctx, redirectQuery(page).Get("code"), callback, "another verifier")
	equal(t, "wrong verifier", github.CauseOf(err), github.Refused)

	back := redirectQuery(page)
	token := must(w.ExchangeCode(ctx, back.Get("code"), callback, verifier))
	equal(t, "state and user", []any{back.Get("state"), must(w.CurrentUser(ctx, token)).ID}, []any{"s&1", w.alice.ID})
	repos := must(w.UserRepositories(ctx, token))
	equal(t, "repositories", []any{len(repos), repos[0].Permissions.Write, repos[0].Permissions.Admin}, []any{1, true, false})
}

func testManifest(t *testing.T, w *world) {
	ctx := t.Context()
	form := url.Values{"manifest": {`{"name":"Mine","url":"http://127.0.0.1","redirect_url":"http://127.0.0.1/made"}`}}
	resp, err := http.PostForm(w.ManifestURL("acme", "s"), form)
	check(err)
	defer resp.Body.Close()
	equal(t, "confirmation page", resp.StatusCode, http.StatusOK)
	code := redirectQuery(w.sim.WebURL + "settings/apps/create?" + form.Encode()).Get("code")

	fresh := must(github.New(github.Options{APIURL: w.sim.APIURL}))
	_, err = fresh.App(ctx)
	equal(t, "no App yet", errors.Is(err, github.ErrNoApp), true)
	check(fresh.SetCredentials(must(w.ConvertManifest(ctx, code)).Credentials()))
	equal(t, "name", must(fresh.App(ctx)).Name, "Mine")
	_, err = w.ConvertManifest(ctx, code)
	equal(t, "code used twice", github.CauseOf(err), github.NotFound)
}

func TestAHiddenBotAccountStillNamesCommits(t *testing.T) {
	w := plainWorld(t)
	w.sim.Inject(githubsim.Fault{Path: "/users/", Status: 404})
	equal(t, "email", w.CommitEmail(must(w.BotUser(t.Context(), w.ref.Installation))), "reprise[bot]@users.noreply.127.0.0.1")
}

func TestWhereGitHubCanSendWebhooks(t *testing.T) {
	hosted, own := must(github.New(github.Options{})), must(github.New(github.Options{WebURL: "https://git.example.com"}))
	for address, want := range map[string][]bool{
		"https://bot.example.com": {true, true}, "http://203.0.113.7:8080": {true, true}, "http://10.0.0.7": {false, true},
		"http://100.101.2.3": {false, true}, "http://buildbox:8080": {false, true}, "https://Bot.corp.internal": {false, true},
		"http://localhost.:8080": {false, false}, "http://bot.localhost": {false, false},
		"http://127.0.0.1:8080": {false, false}, "http://[::1]": {false, false}, "http://0.0.0.0": {false, false},
	} {
		parsed := must(url.Parse(address))
		equal(t, address, []bool{hosted.CanReach(parsed), own.CanReach(parsed)}, want)
	}
}
