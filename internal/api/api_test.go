package api_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/api"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestDocumentHasExactlyTheRoutes(t *testing.T) {
	served := newWorld(t, setup{}).expect(200, "GET /api/openapi.json", "").Body.Bytes()
	doc := must(openapi3.NewLoader().LoadFromData(served))
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	var documented []string
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+path)
		}
	}
	slices.Sort(documented)
	if diff := cmp.Diff(documented, slices.Sorted(slices.Values(api.Routes()))); diff != "" {
		t.Errorf("routes (-documented +served):\n%s", diff)
	}
	manual := string(must(os.ReadFile("../../docs/api.md")))
	for _, route := range api.Routes() {
		if !strings.Contains(manual, "`"+route+"`") {
			t.Errorf("docs/api.md lacks %s", route)
		}
	}
}

func TestDocumentHasExactlyTheFields(t *testing.T) {
	check := func(name string, typ reflect.Type) {
		var fields, documented []string
		for _, field := range reflect.VisibleFields(typ) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "-" {
				for _, e := range setting.All() {
					fields = append(fields, e.JSONName())
				}
			} else if name != "" {
				fields = append(fields, name)
			}
		}
		schema := must(document()).Components.Schemas[name]
		for _, part := range append(openapi3.SchemaRefs{schema}, schema.Value.AllOf...) {
			documented = slices.AppendSeq(documented, maps.Keys(part.Value.Properties))
		}
		slices.Sort(fields)
		slices.Sort(documented)
		if diff := cmp.Diff(documented, fields); diff != "" {
			t.Errorf("%s (-documented +sent):\n%s", typ, diff)
		}
	}
	for _, value := range []any{
		wire.Problem{}, wire.Board{}, wire.BoardUpdate{}, wire.NewBoard{}, wire.Task{}, wire.TaskDetail{}, wire.NewTask{}, wire.Reference{}, wire.Session{}, wire.Link{},
		wire.ResumeCommand{}, wire.Process{}, wire.Usage{}, wire.Comment{}, wire.NewComment{}, wire.Command{}, wire.Result{}, wire.Run{}, wire.LogLine{},
		wire.Question{}, wire.Option{}, wire.Response{}, wire.Notification{}, wire.Why{}, wire.Delivery{}, wire.WaitingEvent{}, wire.TroubledWrite{},
		wire.WriteOrder{}, wire.GivenUpWrite{}, wire.UsageRow{}, wire.AuditEntry{},
		resume.HistoryEntry{}, resume.Change{}, resume.Metadata{}, preview.Preview{}, preview.Plan{}, preview.File{},
	} {
		check(reflect.TypeOf(value).Name(), reflect.TypeOf(value))
	}
}

func TestEveryRouteNeedsAToken(t *testing.T) {
	w := newWorld(t, setup{})
	for _, route := range append(api.Routes(), "GET /api/nothing", "DELETE /api/projects") {
		for _, token := range []string{"", "wrong"} {
			equal(t, route, w.as(token).expect(401, route, "{}").Header().Get("WWW-Authenticate"), "Bearer")
		}
	}
	w.refused(404, "GET /api/nothing", "", "no such route")
	w.refused(405, "DELETE /api/projects", "", "GET, POST")
}

func TestBadBodiesNameTheCause(t *testing.T) {
	w := newWorld(t, setup{})
	task := w.task(w.board("notes"))
	call := "POST /api/tasks/" + task.ID + "/comments"
	for body, detail := range map[string]string{
		``: "one JSON object", `{"body":`: "not the JSON", `{"body":"a"}{}`: "one JSON object", `{"body":3}`: "field body",
		`{"bdy":"a"}`: `"bdy"`, `{"body":" \r\n"}`: "empty", `{"body":"a","as":"root"}`: "human, agent",
	} {
		w.refused(400, call, body, detail)
	}
	w.refused(413, call, asJSON(wire.NewComment{Body: strings.Repeat("a", wire.MaxTextBytes+1)}), "262144")
	w.refused(413, call, asJSON(wire.NewComment{Body: strings.Repeat("a", 3<<20)}), "larger than")
	w.expect(201, call, asJSON(wire.NewComment{Body: strings.Repeat("&", wire.MaxTextBytes)})) // six bytes each in JSON
	equal(t, "comments", len(get[wire.TaskDetail](w, "/api/tasks/"+task.ID).Comments), 1)
}

func TestRateIsLimitedForEachCaller(t *testing.T) {
	now := time.Now()
	w := newWorld(t, setup{github: true, store: store.Options{Now: func() time.Time { return now }}})
	repo, _ := w.repo("acme/app")
	for range api.RequestBurst {
		request, reply := httptest.NewRequest(http.MethodGet, "/api/nothing", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+adminToken)
		w.handler.ServeHTTP(reply, request)
		equal(t, "status within the burst", reply.Code, 404)
	}
	equal(t, "Retry-After", w.expect(429, "GET /api/projects", "").Header().Get("Retry-After"), "1")
	w.member(repo, "alice", githubsim.Write).expect(200, "GET /api/projects", "")
	now = now.Add(time.Second)
	w.expect(200, "GET /api/projects", "")
}

func TestAMemberLearnsNothingOfAnotherBoard(t *testing.T) {
	w := newWorld(t, setup{github: true})
	mine, _ := w.repo("acme/app")
	secret, secretID := w.repo("acme/secret")
	secret.OpenIssue(secret.Owner, "Secret plan", "")
	task := read[wire.Task](w, 200, "POST /api/resolve/task", `{"ref":"acme/secret#1"}`)
	run := w.running(task)
	question := w.submit(task, resume.Ask{Lease: run.Lease(), Text: "Which?"}).Questions[0]
	alice := w.member(mine, "alice", githubsim.Admin)

	real := strings.NewReplacer("{board}", secretID, "{task}", task.ID, "{run}", run.ID, "{question}", question.ID)
	for _, route := range api.Routes() {
		if call := real.Replace(route); call != route {
			equal(t, route, alice.expect(404, call, "{}").Body.String(), alice.expect(404, route, "{}").Body.String())
		}
	}
	for _, call := range []string{"GET /api/resolve/project?ref=acme/secret", "GET /api/resolve/task?ref=acme/secret%231", "GET /api/resolve/task?ref=" + task.ID} {
		alice.expect(404, call, "")
	}
	alice.expect(404, "POST /api/resolve/task", `{"ref":"acme/secret#1"}`)
	equal(t, "boards", len(get[[]wire.Board](alice, "/api/projects")), 1)
	equal(t, "questions", len(get[[]wire.Question](alice, "/api/agent-questions")), 0)
	equal(t, "notifications", len(get[[]wire.Notification](alice, "/api/notifications")), 0)

	own := get[wire.Board](alice, "/api/resolve/project?ref=acme/app")
	alice.expect(404, "GET /api/projects/"+own.ID+"/agent-runs/"+run.ID+"/log", "")
	alice.expect(404, "POST /api/projects/"+own.ID+"/agent-questions/"+question.ID+"/respond", `{"response":"a"}`)
}

func TestWhatNeedsMoreThanWriteAccess(t *testing.T) {
	w := newWorld(t, setup{github: true})
	repo, boardID := w.repo("acme/app")
	repo.OpenIssue(repo.Owner, "Add login", "")
	writer, admin := w.member(repo, "alice", githubsim.Write), w.member(repo, "bob", githubsim.Admin)
	task := read[wire.Task](writer, 200, "POST /api/resolve/task", `{"ref":"acme/app#1"}`)

	writer.refused(403, "PATCH /api/projects/"+boardID, `{"resume_mode":"auto"}`, "admin")
	writer.refused(403, "POST /api/tasks/"+task.ID+"/commands", `{"verb":"mode","args":"auto"}`, "admin")
	admin.expect(200, "PATCH /api/projects/"+boardID, `{"resume_mode":"auto"}`)
	admin.refused(403, "POST /api/projects", `{"name":"notes"}`, "operator")
	admin.refused(409, "POST /api/projects/"+boardID+"/tasks", `{"title":"a"}`, "GitHub")

	w.update(func(tx *store.Tx) error { return tx.SeeNode(t.Context(), store.Node{Name: "n", Host: "runner-1"}) })
	call, link := "PUT /api/tasks/"+task.ID+"/session", wire.Link{Tool: "claude", Ref: sessionRef, WorkingDir: "/src"}
	for _, link.Host = range []string{"", must(os.Hostname()), " Runner-1 "} {
		admin.refused(403, call, asJSON(link), "operator")
		w.expect(200, call, asJSON(link))
	}
	link.Host = "alices-laptop"
	equal(t, "host", read[wire.Result](writer, 200, call, asJSON(link)).Task.Session.Host, "alice@alices-laptop")
}
