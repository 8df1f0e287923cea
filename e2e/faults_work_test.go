package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

// This file is the fault test's managed tasks: their agents commit, stop in mid-rebase and use the
// tools that write, and their people force-push. An agent may be killed anywhere, so each step can be repeated.

// commitOnce takes a step's name. It first looks for the file of each step that the session remembers.
const commitOnce = `for step in $(cat "$REPRISE_STATE_DIR/steps" 2>/dev/null); do [ -f $step.txt ] || echo "LOST $step"; done
[ ! -d .git/rebase-merge ] || git rebase --continue || git rebase --quit
git log --format=%%s | grep -qx %[1]s || { echo %[1]s >%[1]s.txt && git add %[1]s.txt && git commit -qm %[1]s; } || exit
echo %[1]s >>"$REPRISE_STATE_DIR/steps"`

const stopInARebase = `GIT_SEQUENCE_EDITOR="sed -i '\$ a break'" git rebase -i HEAD~1`

var threadInPrompt = regexp.MustCompile(`comment_id="(\d+)"`)

func (a *liveTurn) call(tool, arguments string, args ...any) {
	a.order(wire.Order{Tool: tool, Arguments: json.RawMessage(fmt.Sprintf(arguments, args...))})
}

func (s *storm) commit(agent *liveTurn, number int, step string) {
	if report, _ := agent.order(wire.Order{Shell: fmt.Sprintf(commitOnce, step)}); strings.Contains(report.Output, "LOST") {
		s.t.Errorf("task %d remembers work that its tree lacks: %s", number, report.Output)
	}
}

// work is a managed task's turn, after so many answers.
func (s *storm) work(agent *liveTurn, number, round int) {
	first := round
	if strings.Contains(agent.Prompt, "do that work again") { // its runner was killed between a question and the save
		first = 0
	}
	for step := first; step <= round; step++ {
		s.commit(agent, number, fmt.Sprint("round-", step))
	}
	if round < *faultRounds {
		if round%2 == 1 {
			agent.order(wire.Order{Shell: stopInARebase})
		}
		return
	}
	if threads := threadInPrompt.FindAllStringSubmatch(agent.Earlier+agent.Prompt, -1); len(threads) > 0 {
		s.commit(agent, number, "mended")
		s.dropCredentials(number)
		agent.call("reply_to_thread", `{"comment_id": %s, "body": "It is mended."}`, threads[0][1])
	}
	agent.call("describe_change", `{"title": "Do task %d", "body": "In rounds.", "commit_message": "Finish"}`, number)
}

func pullBranchOf(number int) string { return fmt.Sprintf("agent/%d-managed-pr", number) }

// dropCredentials is a person's force-push, while the agent has their commit.
func (s *storm) dropCredentials(number int) {
	if branch := pullBranchOf(number); s.fileOn(branch, "creds.txt") != "" {
		if out, err := exec.Command("git", "-C", s.repo.Dir(), "update-ref", "refs/heads/"+branch, branch+"~").CombinedOutput(); err != nil {
			s.t.Errorf("force-pushing %s: %v: %s", branch, err, out)
		}
	}
}

func (s *storm) pullOf(issue *githubsim.Issue) *githubsim.PullRequest {
	pulls := s.repo.PullRequests()
	if i := slices.IndexFunc(pulls, func(p *githubsim.PullRequest) bool { return p.Head == pullBranchOf(issue.Number) }); i >= 0 {
		return pulls[i]
	}
	return nil
}

func (s *storm) reviewsOf(pull *githubsim.PullRequest) int {
	return len(slices.DeleteFunc(pull.Reviews(), func(r *githubsim.Review) bool {
		_, body := r.Text() // a reply in a thread is a review too
		return !strings.Contains(body, "It looks right.")
	}))
}

// review is what people do with a managed task's pull request. await reports whether its wait ended well.
func (s *storm) review(issue *githubsim.Issue, await func(what string, done func() bool) bool) {
	if !await("its pull request", func() bool { return s.pullOf(issue) != nil }) {
		return
	}
	pull := s.pullOf(issue)
	if _, err := s.repo.Push(s.bob, pull.Head, "Add credentials", githubsim.Files{"creds.txt": "oops\n"}); err != nil {
		s.t.Error(err)
	}
	thread := pull.Review(s.bob, githubsim.Commented, "", githubsim.DiffComment{Path: "round-0.txt", Line: 1, Body: "@agent mend this"}).Comments[0]
	if await("its thread's answer", func() bool { return strings.Contains(fmt.Sprint(thread.Replies()), "It is mended.") }) {
		pull.Comment(s.bob, "/agent review")
		await("its review", func() bool { return s.reviewsOf(pull) > 0 })
	}
}

func (s *storm) checkWork(issue *githubsim.Issue) {
	pull := s.pullOf(issue)
	if pull == nil {
		return // which has been said
	}
	var steps []string
	for round := range *faultRounds + 1 {
		steps = append(steps, fmt.Sprint("round-", round))
	}
	steps = append(steps, "mended")
	if commits := strings.Fields(git(s.t, s.repo.Dir(), "log", "--reverse", "--format=%s", "main.."+pull.Head)); !slices.Equal(commits, steps) {
		s.t.Errorf("%s has the commits %v", pull.Head, commits)
	}
	if files := git(s.t, s.repo.Dir(), "diff", "--name-only", "main", pull.Head); len(strings.Fields(files)) != len(steps) || strings.Contains(files, "creds") {
		s.t.Errorf("%s has the files %s", pull.Head, files)
	}
	if replies, reviews := strings.Count(fmt.Sprint(pull.DiffComments()), "It is mended."), s.reviewsOf(pull); replies != 1 || reviews != 1 {
		s.t.Errorf("%s got %d replies and %d reviews", pull.Ref(), replies, reviews)
	}
}
