package web_test

import (
	"bufio"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestAccessFollowsTheRole(t *testing.T) {
	s := newSite(t, true)
	task := s.addTask(s.shop, 1, "Secret plan")
	question := s.ask(task, "Which secret?")
	settings := "/boards/" + boardID(s.shop) + "/settings"
	alice, bob, carol := s.member("alice"), s.member("bob"), s.member("carol")

	alice.get(settings).is(t, http.StatusOK, "Resume mode").lacks(t, "no sandbox")
	bob.get(settings).is(t, http.StatusForbidden)
	bob.get("/").is(t, http.StatusOK, "Which secret?")
	alice.get("/activity").is(t, http.StatusForbidden)
	alice.post("/setup/defaults", url.Values{"resume_mode": {"auto"}}).is(t, http.StatusForbidden)

	carol.header.Set("Reprise-Shown", question.ID+" no-such-question")
	carol.get("/").is(t, http.StatusOK, "Nobody is waiting").lacks(t, "secret")
	if hidden, absent := carol.get("/tasks/"+task).is(t, http.StatusNotFound), carol.get("/tasks/none"); hidden.body != absent.body {
		t.Error("a hidden task can be told from one that does not exist")
	}
}

func TestNothingIsShownWhileGitHubCannotSay(t *testing.T) {
	s := newSite(t, true)
	bob := s.member("bob")
	task := s.addTask(s.shop, 1, "Secret plan")
	s.ask(task, "Which secret?")
	s.github.Inject(githubsim.Fault{Path: "/permission", Times: githubsim.Always})
	for _, path := range []string{"/", "/boards", "/tasks/" + task, "/events?task=" + task} {
		bob.get(path).is(t, http.StatusServiceUnavailable, "GitHub is not answering").lacks(t, "Secret plan")
	}
	s.github.ClearFaults()
	bob.get("/").is(t, http.StatusOK, "Which secret?")
}

func TestHTMLInAQuestionStaysText(t *testing.T) {
	s := newSite(t, true)
	s.ask(s.addTask(s.shop, 1, "Parse it"), "Vec<u8> or `Box<str>`? <script>1</script>")
	s.operator().get("/").is(t, http.StatusOK, "Vec&lt;u8&gt; or <code>Box&lt;str&gt;</code>? &lt;script&gt;1&lt;/script&gt;")
}

// follow returns a function that waits for a stream's next event, or gives "" at its close.
func (v *visitor) follow(path string) (next func() string) {
	response, err := v.client.Do(v.request(http.MethodGet, path, nil))
	check(err)
	v.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func() string {
		for lines.Scan() {
			if event, ok := strings.CutPrefix(lines.Text(), "event: "); ok {
				return event
			}
		}
		check(lines.Err())
		return ""
	}
}

func expectEvents(t *testing.T, next func() string, events ...string) {
	t.Helper()
	for _, want := range events {
		if got := next(); got != want {
			t.Fatalf("got the event %q, want %q", got, want)
		}
	}
}

func TestAStreamEndsWithTheAccessOrTheSession(t *testing.T) {
	s := newSite(t, true)
	task := s.addTask(s.shop, 1, "Add login")
	alice, bob := s.member("alice"), s.member("bob")
	hers, his := alice.follow("/events"), bob.follow("/events?task="+task)
	s.ask(task, "First?")
	expectEvents(t, hers, "change", "change")
	expectEvents(t, his, "change", "change")

	alice.post("/signout", nil)
	s.shop.AddMember("bob", githubsim.Read)
	s.ahead.Add(int64(time.Minute))
	s.ask(task, "Second?")
	expectEvents(t, hers, "end", "")
	expectEvents(t, his, "end", "")
	bob.get("/").is(t, http.StatusOK).lacks(t, "Second?")
}

func TestShutdownEndsStreams(t *testing.T) {
	s := newSite(t, true)
	next := s.operator().follow("/events")
	expectEvents(t, next, "change")
	close(s.closing)
	expectEvents(t, next, "")
}

// collect follows a list's links to its end, and counts the titles that it meets.
func (v *visitor) collect(path, onward string) (titles map[string]int) {
	titles = map[string]int{}
	for {
		body := v.get(path).is(v.t, http.StatusOK).body
		for _, title := range regexp.MustCompile(`Chore \d+`).FindAllString(body, -1) {
			titles[title]++
		}
		link := regexp.MustCompile(`href="([^"]+)">` + onward).FindStringSubmatch(body)
		if link == nil {
			return titles
		}
		path = html.UnescapeString(link[1])
	}
}

func TestLongListsArePaged(t *testing.T) {
	const tasks = 110
	s := newSite(t, true)
	s.blog.AddMember("bob", githubsim.Write)
	for n := 1; n <= tasks; n++ {
		s.ask(s.addTask([]*githubsim.Repo{s.shop, s.blog}[n%2], n, fmt.Sprint("Chore ", n)), "Now what?")
		s.addTask(s.shop, tasks+n, "Idea")
	}
	bob, board := s.member("bob"), "/boards/"+boardID(s.shop)
	for name, list := range map[string]struct {
		got  map[string]int
		want int
	}{
		"a member's inbox":     {bob.collect("/", "Newer questions"), tasks},
		"the operator's inbox": {s.operator().collect("/", "Newer questions"), tasks},
		"a column":             {bob.collect(board+"?column=need_input", "Older tasks"), tasks / 2},
		"a search by number":   {bob.collect(board+"?q=%20%2342%20", "Older tasks"), 1},
	} {
		if len(list.got) != list.want {
			t.Errorf("%s has %d tasks, want %d", name, len(list.got), list.want)
		}
		for title, times := range list.got {
			if times > 1 {
				t.Errorf("%s shows %s %d times", name, title, times)
			}
		}
	}
	if ideas := strings.Count(bob.get(board).body, ">Idea<"); ideas != 5 {
		t.Errorf("todo shows %d tasks", ideas)
	}
	bob.get(board+"?column=todo&before=yesterday").is(t, http.StatusBadRequest)
	bob.get(board+"?q="+strings.Repeat("x", 201)).is(t, http.StatusBadRequest, "too long")
}

func TestActivityCountsWhatWaits(t *testing.T) {
	s := newSite(t, true)
	s.ask(s.addTask(s.shop, 1, "Add login"), "Which?")
	writes := must(s.store.Backlog(t.Context())).Writes.Depth
	s.operator().get("/activity").is(t, http.StatusOK, fmt.Sprintf("Writes to send</dt><dd>%d<", writes)).lacks(t, "Writes to send</dt><dd>0<")
}
