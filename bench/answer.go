package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

const (
	githubLatency = 50 * time.Millisecond
	warmUpAnswers = 2
)

// asksEachTime rings as it starts, edits a file, rings again and asks.
const asksEachTime = `echo >"$0"; cat >/dev/null; date >>notes.txt; sleep 0.5; echo >"$0"
curl -sf -H "Authorization: Bearer $REPRISE_RUN_TOKEN" -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' \
	-d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_user","arguments":{"question":"Go on?"}}}' "$REPRISE_MCP_URL"`

// A dialogue is a managed task in the sandbox whose agent asks a question in every run.
type dialogue struct {
	*rig
	site  *site
	bot   *server
	issue *githubsim.Issue
	bell  bell
	asked int

	toAgent, toComment []time.Duration
}

func (r *rig) addDialogue(ctx context.Context, files int, script string, more ...string) (d *dialogue, err error) {
	p, err := r.addProject(fmt.Sprint("shop-", files))
	if err != nil {
		return nil, err
	}
	d = &dialogue{rig: r}
	if err := addFiles(ctx, p, files); err != nil {
		return nil, err
	}
	if d.site, err = r.addSite(ctx, p, ""); err != nil {
		return nil, err
	}
	if d.bell, err = r.addBell(); err != nil {
		return nil, err
	}
	if d.bot, err = r.serve(ctx, d.site, d.site.dir, []string{"sh", "-c", script, d.bell.pipe.Name()}, append(d.bell.inSandbox(), more...)...); err != nil {
		return nil, err
	}
	d.issue = p.OpenIssue(p.maintainer, issueTitle, issueBody)
	return d, d.say(ctx, "/agent start")
}

// addFiles commits so many small source files, 20 to a folder.
func addFiles(ctx context.Context, p project, n int) error {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Alice <alice@example.com> 1700000000 +0000\ndata 3\nAdd\nfrom refs/heads/main^0\n")
	for i := range n {
		source := functions("export function f%d(x) { return x * %d }\n", 20, i)
		fmt.Fprintf(&stream, "M 100644 inline src/%d/%d/%d.js\ndata %d\n%s\n", i/1000, i/20, i, len(source), source)
	}
	cmd := exec.CommandContext(ctx, "git", "-C", p.Dir(), "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream.String())
	return complete(cmd)
}

// say writes a comment, and returns once the run that it starts has asked and all is quiet.
func (d *dialogue) say(ctx context.Context, text string) error {
	_, hook := d.comment(d.site.project, d.issue, text)
	request, err := d.github.NewRequest(ctx, d.bot.url(webhookPath), hook)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := errors.Join(send(request), d.bell.wait(ctx)); err != nil {
		return d.bot.explain(err)
	}
	d.toAgent = append(d.toAgent, time.Since(began))

	d.asked++
	err = d.bell.wait(ctx)
	began = time.Now()
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = errors.Join(err, d.github.Wait(bounded, func() bool { return d.questions() >= d.asked }))
	d.toComment = append(d.toComment, time.Since(began))
	return d.bot.explain(errors.Join(err, d.site.settle(ctx, 0), pause(ctx, mentionGap)))
}

func (d *dialogue) questions() (n int) {
	for _, comment := range d.issue.BotComments() {
		if strings.Contains(comment.Body(), "Go on?") {
			n++
		}
	}
	return n
}

// removeTree leaves the runner with only the mirror.
func (d *dialogue) removeTree() error {
	board := filepath.Join(dataDir(d.site.dir), "repos", d.site.boardID())
	return errors.Join(os.RemoveAll(filepath.Join(board, "records")), folder.RemoveAll(filepath.Join(board, "trees")))
}

func measureAnswer(ctx context.Context, r *rig) (_ []row, err error) {
	if r.github, err = githubsim.Start(githubsim.Options{Latency: githubLatency}); err != nil {
		return nil, err
	}
	r.atClose(func() { _ = r.github.Close() })
	small, err := r.addDialogue(ctx, r.files, asksEachTime)
	if err != nil {
		return nil, err
	}
	large, err := r.addDialogue(ctx, 10*r.files, asksEachTime)
	if err != nil {
		return nil, err
	}
	least, err := r.addFloor(ctx, small.site.project)
	if err != nil {
		return nil, err
	}
	for range warmUpAnswers + r.timed {
		if err := errors.Join(small.say(ctx, "@agent yes"), least.resume(ctx), large.say(ctx, "@agent yes")); err != nil {
			return nil, err
		}
	}
	last := func(times []time.Duration, n int) float64 { return milliseconds(median(times[len(times)-n:])) }
	warm, toComment := last(small.toAgent, r.timed), last(small.toComment, r.timed)

	cold := max(r.timed/3, 1)
	for range cold {
		if err := errors.Join(small.removeTree(), small.say(ctx, "@agent yes"), least.clone(ctx)); err != nil {
			return nil, err
		}
	}
	return []row{
		compare(fmt.Sprintf("Answer to agent, %d files", r.files), "%.0f ms", warm, last(least.resumes, r.timed), "the least that any bot must do", target{most: 1.5}),
		compare(fmt.Sprintf("The same with %d files", 10*r.files), "%.0f ms", last(large.toAgent, r.timed), warm, fmt.Sprintf("%d files", r.files), target{most: 1.5}),
		compare("The same on a runner with only the mirror", "%.0f ms", last(small.toAgent, cold), last(least.clones, cold), "local `git clone`", target{most: 1.5}),
		{measure: "The agent's question to its comment", value: fmt.Sprintf("%.0f ms", toComment), target: "at most 300 ms", met: toComment <= 300},
	}, nil
}
