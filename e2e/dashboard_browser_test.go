package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// browser is one person's Chromium. Any script error, or anything that the
// content security policy had to block, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.StartTimeout(patience), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err == nil && (message.IsException() || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the browser complains: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); stopBrowser(); <-drained })
	return &browser{t, ctx}
}

// signIn opens a browser and signs a member in through GitHub.
func (w *world) signIn(t *testing.T, user *githubsim.User) *browser {
	b := newBrowser(t)
	b.open(w.url)
	b.signInWithGitHub(user)
	return b
}

func (b *browser) signInWithGitHub(user *githubsim.User) {
	b.t.Helper()
	b.click("#with-github")
	b.click("#login-" + user.Login)
	b.awaitText(".me", user.Login)
}

var signInLink = regexp.MustCompile(`http://\S+/signin/link\?code=\w+`)

// operatorLink returns the link that the server printed.
func (n *node) operatorLink() (link string) {
	eventually(n.t, "the server prints a sign-in link", func() bool {
		link = signInLink.FindString(n.output.String())
		return link != ""
	})
	return link
}

func inBrowser[T any](b *browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := inBrowser(b, chromedp.Steps(steps...))
	must(b.t, err)
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// script fills the %s of a JavaScript expression with string literals.
func script(format string, texts ...string) string {
	var literals []any
	for _, text := range texts {
		literal, _ := json.Marshal(text)
		literals = append(literals, literal)
	}
	return fmt.Sprintf(format, literals...)
}

func (b *browser) read(expression string) string {
	b.t.Helper()
	text, err := inBrowser(b, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return text
}

// await waits for a JavaScript condition, also across a change of page.
func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if holds, _ := inBrowser(b, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+condition+")")); holds {
			return
		}
	}
	b.t.Fatalf("gave up waiting for %s on %s, which reads:\n%s", condition, b.read("location"), b.text("body"))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.read(script(`document.querySelector(%s)?.innerText`, selector))
}

func (b *browser) value(selector string) string {
	b.t.Helper()
	return b.read(script(`document.querySelector(%s).value`, selector))
}

func (b *browser) awaitText(selector, text string) {
	b.t.Helper()
	b.await(script(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s))`, selector, text))
}

func (b *browser) awaitShown(selector string) {
	b.t.Helper()
	b.await(script(`document.querySelector(%s)?.checkVisibility()`, selector))
}

func (b *browser) awaitGone(selector string) {
	b.t.Helper()
	b.await(script(`!document.querySelector(%s)?.checkVisibility()`, selector))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.awaitShown(selector + ":not(:disabled)")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// fill types over what a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.awaitShown(selector)
	b.read(script(`(field => { field.focus(); field.select() })(document.querySelector(%s))`, selector))
	b.do(chromedp.KeyEvent(text))
}

// stayOnPage returns a check that the page has not been loaded again since.
func (b *browser) stayOnPage() (check func()) {
	b.read("window.stayed = true")
	return func() {
		b.t.Helper()
		if b.read("window.stayed") != "true" {
			b.t.Error("the page was loaded again")
		}
	}
}

// askingTask starts a task whose agent asks a question and pauses.
func (w *world) askingTask(title, question string, options ...string) (*githubsim.Issue, shownTask) {
	w.t.Helper()
	issue := w.startTask(title)
	turn := w.agent.next()
	turn.ask(question, options...)
	turn.finish("I am waiting for an answer.")
	return issue, w.awaitColumn(issue.Ref(), "need_input")
}
