package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

// inspect checks the present page in both themes and on a phone. To look at the
// screenshots, run the test with -artifacts.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, view := range []struct {
		theme string
		width int64
	}{{"dark", 1280}, {"light", 375}, {"light", 1280}} {
		b.do(chromedp.EmulateViewport(view.width, 800), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
				{Name: "prefers-color-scheme", Value: view.theme}, {Name: "prefers-reduced-motion", Value: "reduce"},
			}})
			return err
		}))
		picture, err := inBrowser(b, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), fmt.Sprintf("%s-%s-%d.png", name, view.theme, view.width)), picture, 0o600))
		if b.read("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.t.Errorf("%s scrolls sideways at %d pixels", name, view.width)
		}
	}
	const nameless = `[...document.querySelectorAll("a, button, input:not([type=hidden]), select, textarea")]
		.filter(e => !(e.textContent.trim() || e.ariaLabel || e.labels?.length)).map(e => e.outerHTML)`
	if controls := b.read(nameless); controls != "" {
		b.t.Errorf("%s has controls without a name: %s", name, controls)
	}
}

func TestDashboardFitsEveryScreen(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{"board_defaults.budget_usd": 10, "default_agent": "coder", "boards": map[string]any{
		"acme/*": map[string]any{"daily_usd": 40, "setup": "test -f README.md", "env": map[string]string{"NODE_ENV": "test"}},
	}})
	w.settings = w.settings.with(w.agent.agent("coder"))
	w.start()
	for _, title := range []string{"Speed up the product search", "Dark mode for receipts", "Basket forgets coupons after a reload"} {
		w.repo.OpenIssue(w.bob, title, "")
	}
	w.repo.OpenIssue(w.bob, "Update the shipping rates", "").Close(w.bob)

	login := w.repo.OpenIssue(w.alice, "Add login to the storefront API", "Customers should be able to sign in.", "agent")
	turn := w.agent.next()
	turn.must(wire.Order{Print: "Reading api/routes.go\nThe API has no notion of a user yet.\ngo test ./api/...\n"})
	turn.must(wire.Order{Ask: &wire.Question{
		Question: "The mobile app and the web shop will both call `/api/orders`. How should they stay signed in?",
		Options: []wire.Option{
			{Label: "JWT", Value: "jwt", Description: "Stateless, but hard to revoke early"},
			{Label: "Server sessions", Value: "sessions", Description: "Revocable, and needs a new table"},
			{Label: "Both", Value: "both", Description: "Cookies on the web, tokens on mobile"},
		},
	}})
	turn.finish("I need a decision before I go on.")
	login.Comment(w.bob, "The app team prefers tokens:\n\n```http\nAuthorization: Bearer "+longWord+"\n```")
	waiting := w.awaitColumn(login.Ref(), "need_input")
	w.askingTask("Export orders as CSV", "Refunded orders have a negative total. Should the export list them as rows of their own, or net them off the original order?")

	staged := w.repo.OpenIssue(w.alice, "Move checkout to the new payment provider", "")
	staged.Comment(w.alice, "/agent start plan-build-review")
	w.agent.next().finish("The plan is in `.reprise/plan/plan.md`.")
	gated := w.awaitColumn(staged.Ref(), "need_input")
	busy := w.startTask("Fix the flaky inventory test")
	w.agent.next().must(wire.Order{Print: "go test -count=50 ./inventory\n" + longWord + "\n"})
	running := w.awaitColumn(busy.Ref(), "in_progress")

	b := newBrowser(t)
	b.open(w.url)
	b.inspect("signin")
	b.signInWithGitHub(w.alice)
	b.inspect("inbox")
	for name, path := range map[string]string{
		"boards": "/boards", "board": "/boards/" + waiting.BoardID, "settings": "/boards/" + waiting.BoardID + "/settings",
		"task": "/tasks/" + waiting.ID, "process": "/tasks/" + gated.ID, "run": "/runs/" + waiting.Runs[0].ID,
		"running": "/runs/" + running.Runs[0].ID, "account": "/account", "usage": "/usage", "audit": "/audit", "missing": "/nowhere",
	} {
		b.open(w.url + path)
		b.inspect(name)
	}
	b.open(w.url)
	b.click(".question .age")
	b.awaitText("h1", "Question")
	b.click(".option")
	b.awaitText(".verdict", "You answered")
	b.inspect("answered")
	b.open(w.operatorLink())
	b.click(`.bar [href="/activity"]`)
	b.awaitText("#deliveries", "issue_comment.created")
	b.inspect("activity")
	b.open(w.url + "/setup")
	b.inspect("defaults")

	fresh := worldWithoutApp(t, settings{"public_url": nil})
	b.open(fresh.operatorLink())
	b.awaitShown("#create-app")
	b.inspect("setup")
}

const longWord = "eyJhbGciOiJIUzI1NiJ9_aVeryLongWordWithNowhereToBreak_aVeryLongWordWithNowhereToBreak_aVeryLongWord"
