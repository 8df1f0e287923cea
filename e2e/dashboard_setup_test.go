package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

// worldWithoutApp is a server on its first start, beside a GitHub that has never heard of it.
func worldWithoutApp(t *testing.T, own settings) *world {
	w := prepareWorld(t, githubsim.Options{NotInstalled: true}, settings{
		"github.app_id": nil, "github.private_key_file": nil, "github.webhook_secret": nil,
		"github.client_id": nil, "github.client_secret": nil, "board_defaults.resume_mode": nil,
	}.with(own))
	w.github.SetWebhookURL("")
	w.start()
	return w
}

func TestDashboardSetsUpTheApp(t *testing.T) {
	t.Parallel()
	for name, own := range map[string]settings{
		"webhooks": nil,
		"polling":  {"public_url": nil, "github.poll_interval": "200ms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worldWithoutApp(t, own)
			link := w.operatorLink()
			if status, _ := w.call(http.MethodGet, link[len(w.url):], "", nil); status != http.StatusOK {
				t.Errorf("a preview of the link gets %d", status)
			}
			b := newBrowser(t)
			b.open(link)
			b.awaitShown("[name=delivery][value=" + name + "]:checked")
			b.click("[name=owner][value=organisation]")
			b.click("#create-app")
			b.awaitText("[role=alert]", "organisation's name")
			b.fill("[name=organisation]", " acme ")
			b.click("#create-app")
			b.awaitShown("#create")
			contains(t, b.read("location.pathname"), "/organizations/acme/settings/apps/new")
			b.click("#create")
			b.click("#install")
			b.click("#account-acme")
			b.awaitShown("[name=resume_mode][value=auto]:checked")
			b.click("#finish")
			b.awaitText("h1", "Inbox")
			b.open(w.url + "/boards")
			b.awaitText(".row", "acme/shop")

			// With no restart: the App hears, the defaults let a mention start a task, and members sign in.
			w.github.Tick()
			issue := w.repo.OpenIssue(w.bob, "Add login", "")
			issue.Comment(w.bob, "@agent please do")
			w.agent.next().finish("Done.")
			w.awaitLabel(issue, "agent:review")

			b.open(w.url + "/account")
			b.click("#sign-out")
			b.awaitShown("#with-github")
			b.open(link)
			b.awaitText("[role=alert]", "has been used")
			b.signInWithGitHub(w.bob)
		})
	}
}

func TestPublicAppAdmitsOutsideCollaboratorsAndServesItsOwnerAlone(t *testing.T) {
	t.Parallel()
	w := worldWithoutApp(t, nil)
	b := newBrowser(t)
	b.open(w.operatorLink())
	b.click("[name=owner][value=organisation]")
	b.fill("[name=organisation]", "Acme")
	b.click("[name=public]")
	b.click("#create-app")
	b.click("#create")
	b.click("#install")
	b.click("#account-acme")
	b.click("#finish")
	b.awaitText("h1", "Inbox")

	for _, account := range []string{"stranger", "stranger-after-a-restart"} {
		repo, err := w.github.AddRepo(account+"/app", githubsim.Files{"README.md": "# App\n"})
		must(t, err)
		repo.Install()
		w.delivered()
		boards := w.bot("board", "list")
		contains(t, boards, "acme/shop")
		lacks(t, boards, account)
		w.stop()
		w.start()
	}

	b.open(w.url + "/account")
	b.click("#sign-out")
	b.awaitShown("#with-github")
	b.signInWithGitHub(w.repo.AddOutsideCollaborator("olga", githubsim.Write))
}

func (b *browser) createApp(name string) {
	b.t.Helper()
	b.fill("[name=name]", name)
	b.click("[name=owner][value=organisation]")
	b.fill("[name=organisation]", "acme")
	b.click("#create-app")
	b.click("#create")
}

func TestSetUpHasNoDeadEnd(t *testing.T) {
	t.Parallel()
	w := worldWithoutApp(t, settings{"public_url": nil, "github.poll_interval": "200ms"})
	b := newBrowser(t)
	b.open(w.operatorLink())
	w.github.Inject(githubsim.Fault{Path: "/conversions", Status: http.StatusNotFound})
	b.createApp("Too late")
	b.awaitText("#left", "Too late is left on GitHub")
	b.inspect("spent")
	b.click("#carry-on")

	b.createApp("Mistake")
	b.awaitShown("#install")
	b.open(w.url + "/boards")
	b.inspect("unfinished")
	b.click("#unfinished a")
	b.click("#wrong-app summary")
	b.inspect("install")
	b.click("#start-again")
	b.awaitText("#left", "Mistake is left on GitHub")

	install := func(name string) {
		b.createApp(name)
		b.click("#install")
		b.click("#account-acme")
		b.awaitText(".note.green", name+" is installed on acme")
	}
	install("Shop bot")
	b.inspect("defaults")
	b.open(w.url)
	b.awaitText("#unfinished", "not chosen")
	b.click("#unfinished a")
	b.click("#finish")
	b.awaitText("h1", "Inbox")
	b.awaitGone("#unfinished")
	w.github.Tick()
	issue, _ := w.askingTask("Add login", "JWT or sessions?")

	w.github.DeleteApp()
	diagnosis, _, _ := w.try("", "doctor")
	contains(t, diagnosis, "start again at "+w.url+"/setup")
	b.open(w.url + "/setup")
	b.inspect("deleted")
	b.click("#start-again")
	install("Second bot")
	eventually(t, "the board is back", func() bool { return strings.Contains(w.bot("board", "show", "acme/shop", "--json"), `"active"`) })
	w.github.Tick()
	issue.Comment(w.bob, "@agent JWT")
	w.agent.next().finish("Done.")
	w.awaitLabel(issue, "agent:review")

	// The App's callback URL has the address at which it was set up.
	b.open(w.url + "/account")
	b.click("#sign-out")
	b.awaitShown("#with-github")
	b.open(strings.Replace(w.url, "127.0.0.1", "localhost", 1))
	b.awaitText("#address", "GitHub knows this server as "+w.url)
	b.inspect("other-host")
	b.signInWithGitHub(w.bob)

	b.open(w.url + "/account")
	b.fill("[name=name]", "Laptop")
	b.click("#create-token")
	b.awaitShown("#new-token")
	b.do(chromedp.Reload())
	b.awaitShown("#repeated")
	b.await(`document.querySelectorAll("#tokens li").length === 1`)
	b.inspect("token")
}

func TestAFirstStartNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	n := newNode(t, settings{
		"admin_token": nil, "agents.claude.program": "absent", "agents.codex.program": "absent", "agents.gemini.program": "absent", "agents.opencode.program": "absent",
	})
	n.start()
	b := newBrowser(t)
	b.open(n.operatorLink())
	b.awaitShown("#create-app")
	eventually(t, "the dashboard says that there is no agent", func() bool {
		b.open(n.url + "/boards")
		return strings.Contains(b.text("#no-agent"), "No coding agent is installed")
	})
	tokenFile := filepath.Join(n.dataDir, "admin-token")
	contains(t, n.output.String(), tokenFile)
	diagnosis, _, _ := n.try("", "doctor")
	contains(t, diagnosis, n.url+"/setup", tokenFile)
	lacks(t, diagnosis, "link")
}
