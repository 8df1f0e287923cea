package e2e

import (
	"net/http"
	"testing"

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
