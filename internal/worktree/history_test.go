package worktree_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

var (
	histories = flag.Int("histories", 6, "how many random histories to try")
	firstSeed = flag.Int("seed", 1, "the first history's seed")
)

// TestRandomHistories drives real git through random acts of an agent, of people and of runners.
func TestRandomHistories(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &history{board: newBoard(t), rand: rand.New(rand.NewPCG(uint64(seed), 0)), removed: map[string]string{}}
			if h.task.SignOff = seed%3 == 0; seed%4 == 0 {
				h.signAsRemote()
			}
			if h.chance(4) {
				h.theirs("echo theirs >b; git commit -qam Feature")
			}
			for range 4 {
				h.run()
			}
		})
	}
}

// history is one task's life. Every file that anyone adds has a name and contents of its own.
type history struct {
	*board
	rand  *rand.Rand
	count int

	left    string            // the agent's view at the last save
	heads   []string          // commits that the agent has had, and may merge back
	people  []string          // files that people added to the pull request, and still want there
	removed map[string]string // files that people removed, with the branch whose history had them
	unseen  bool              // the pull request's branch has been rewritten since Reprise last looked
}

func (h *history) chance(oneIn int) bool { return h.rand.IntN(oneIn) == 0 }

func pick[T any](h *history, from ...T) T { return from[h.rand.IntN(len(from))] }

// adds returns a new file's name, and the script that writes and stages it.
func (h *history) adds(by string) (name, script string) {
	h.count++
	name = fmt.Sprint(by, "-", h.count)
	return name, fmt.Sprintf("echo %s >%[1]s; git add %[1]s; ", name)
}

func (h *history) tip(branch string) string {
	return h.sh(h.origin, "git for-each-ref --format='%(objectname)' refs/heads/"+branch)
}

func (h *history) run() {
	for range h.rand.IntN(3) {
		h.peopleAct()
	}
	h.runnersAct()
	tree := h.open()
	h.unseen = false
	h.Logf("the agent is told: %q", tree.ForAgent[1:])
	if moved := regexp.MustCompile(`in your branch now|was moved onto|gone from the repository`); h.left != "" && !slices.ContainsFunc(tree.ForAgent, moved.MatchString) {
		h.sameView("though nothing was said", tree, h.left)
	}
	if h.chance(2) {
		h.obey(tree, strings.Join(tree.ForAgent, "\n"))
	}
	for range 1 + h.rand.IntN(3) {
		h.agentActs(tree)
	}
	if h.chance(4) {
		h.peopleAct()
	}

	before := h.sh(h.origin, "git for-each-ref --format='%(objectname)'")
	if h.chance(2) {
		h.finishes(tree)
	}
	h.left = h.view(tree)
	h.ok(tree.Save(h.Context()))
	h.Logf("its checkpoint: %v", tree.PushCheckpoint(h.Context()))
	h.sameView("after the save", tree, h.left)
	h.checkPushes(strings.Fields(before))
}

func (h *history) runnersAct() {
	switch h.data = h.root + pick(h, "/data", "/data", "/other"); {
	case h.chance(6):
		h.ok(os.RemoveAll(h.data))
		h.Logf("runner %s has lost its disk", h.data[len(h.root):])
	case h.chance(6):
		h.closeMirrors()
		_, _ = h.try(h.data, "git -C mirror.git gc -q --prune=now")
		h.Logf("runner %s, with its mirror pruned", h.data[len(h.root):])
	default:
		h.Logf("runner %s", h.data[len(h.root):])
	}
}

func (h *history) agentActs(tree *worktree.Tree) {
	name, add := h.adds("agent")
	pull := "origin/" + h.task.PullBranch
	acts := []string{
		add + "git commit -qm " + name, add + "git commit -qm " + name, add + "git commit -qm " + name,
		add, "echo " + name + " >" + name,
		"echo " + name + " >a; git commit -qam " + name,
		add + "git commit -q --amend --no-edit",
		"git rebase --autostash origin/trunk", "git merge --no-edit origin/trunk", "git merge --no-edit " + pull,
		add + "git stash -q", "git stash pop",
		"git checkout -qb " + name, "git checkout -q --detach", "git checkout -q $TASK",
		"GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -i --autostash HEAD^",
		carryOn, carryOn, "git rebase --abort || git merge --abort",
	}
	if len(h.heads) > 0 {
		acts = append(acts, "git merge --no-edit "+pick(h, h.heads...), "git merge --no-edit "+h.heads[len(h.heads)-1])
	}
	h.agentRuns(tree, pick(h, acts...))
	h.heads = append(h.heads, h.sh(tree.Dir, "git rev-parse HEAD"))
}

// carryOn resolves any conflict, and takes git's operation to its end.
const carryOn = `for i in 1 2 3 4 5 6; do git diff --quiet --diff-filter=U || { echo resolved >a; git add -u; }
	if [ -e .git/rebase-merge ]; then git rebase --continue || true; elif [ -e .git/MERGE_HEAD -o -e .git/CHERRY_PICK_HEAD ]; then git commit --no-edit --allow-empty; fi; done`

// agentRuns lets a script fail, as it would half way through a rebase.
func (h *history) agentRuns(tree *worktree.Tree, script string) {
	_, err := h.try(tree.Dir, script)
	h.Logf("the agent: %.100q (%v)", script, err)
}

var advisedCommand = regexp.MustCompile("`(git (?:merge|rebase|cherry-pick) [^`]+)`")

// obey does what the agent was told to do about people's commits.
func (h *history) obey(tree *worktree.Tree, told string) {
	h.agentRuns(tree, carryOn)
	for _, match := range advisedCommand.FindAllStringSubmatch(told, -1) {
		h.agentRuns(tree, "git add -A; git commit -qm Loose || true; git checkout -q $TASK; "+match[1])
		h.agentRuns(tree, carryOn)
	}
}

func (h *history) peopleAct() {
	name, add := h.adds("person")
	pull := h.task.PullBranch
	branch := pick(h, "trunk", pull, pull, taskBranch)
	if h.tip(branch) == "" {
		branch = "trunk"
	}
	switch act := pick(h, "push", "push", "edit", "drop", "drop", "squash", "delete"); {
	case act == "drop" && h.drop(branch):
	case act == "squash" && !h.task.Theirs && h.task.MergedHead == "" && h.tip(pull) != "":
		_, err := h.try(h.person, "git fetch -q; git checkout -qf --detach origin/trunk; git merge -q --squash origin/$PULL; git commit -qm Squash; git push -q origin HEAD:trunk")
		if err == nil {
			h.task.MergedHead, h.people = h.tip(pull), nil
			h.sh(h.origin, pick(h, "true", "git update-ref -d refs/heads/$PULL"))
		}
		h.Logf("people squash-merge (%v), and leave the branch at %q", err, h.tip(pull))
	// Of a rewrite that it never saw, a deleted branch leaves Reprise no trace.
	case act == "delete" && (branch == taskBranch || branch == pullBranch && !h.unseen):
		h.sh(h.origin, "git update-ref -d refs/heads/"+branch+"; git gc -q --prune=now")
		if h.Logf("people delete %s", branch); branch == pull {
			h.people = nil
		}
	case branch == pull && h.task.MergedHead != "":
	case act == "edit":
		h.personPushes(branch, "echo "+name+" >a")
		h.Logf("people edit a on %s", branch)
	default:
		h.sh(h.person, "git fetch -q origin "+branch+"; git checkout -qf --detach FETCH_HEAD; "+add+"git commit -qm "+name+"; git push -q origin HEAD:"+branch)
		if h.Logf("people add %s to %s", name, branch); branch == pull {
			h.people = append(h.people, name)
		}
	}
}

// drop takes one of people's commits out of a branch's history, and keeps those after it.
func (h *history) drop(branch string) bool {
	revisions := "trunk.." + branch
	if branch == "trunk" {
		revisions = branch
	}
	found := strings.Fields(h.sh(h.origin, "git log -1 --first-parent --format='%H %s' --author=Person --grep='^person-' "+revisions))
	if len(found) == 0 || branch == taskBranch || h.task.MergedHead != "" || h.removed[found[1]] != "" {
		return false
	}
	commit, name := found[0], found[1]
	_, err := h.try(h.person, "git fetch -q origin "+branch+"; git checkout -qf --detach FETCH_HEAD; git rebase -q --onto "+commit+"^ "+commit+
		" || { git rebase --abort; false; }; test -z \"$(git log -m --format=%H -- "+name+")\"; git push -qf origin HEAD:"+branch)
	if err != nil {
		return false
	}
	h.removed[name], h.people = branch, slices.DeleteFunc(h.people, func(other string) bool { return other == name })
	h.unseen = h.unseen || branch != "trunk"
	h.Logf("people drop %s from %s", name, branch)
	return true
}

// finishes checks that finished work reaches the pull request, or that people are told why not.
func (h *history) finishes(tree *worktree.Tree) {
	heard, err := tree.Review(h.Context())
	h.ok(err)
	if h.Logf("the agent finishes, and hears %q", heard); heard != "" && !h.chance(3) {
		h.obey(tree, heard)
	}
	own := strings.Fields(h.sh(tree.Dir, "ls | grep ^agent- || true"))
	outcome, head, err := tree.Publish(h.Context(), "Do the work")
	h.unseen = false
	h.Logf("published: %v, %v", outcome, err)
	_, unfinished := errors.AsType[*worktree.UnfinishedError](err)
	_, asks := errors.AsType[*worktree.ApprovalError](err)
	if _, refused := errors.AsType[*git.RefusedError](err); unfinished || asks || refused {
		return
	}
	h.ok(err)
	where := h.task.PullBranch
	switch {
	case outcome == worktree.Pushed:
		h.task.Offered, h.task.MergedHead = head, ""
	case outcome == worktree.Unchanged && !h.task.Theirs:
		where = "trunk"
	}
	if h.want(tree.Dir, "git status --short", ""); outcome != worktree.Unchanged {
		h.want(tree.Dir, "git rev-parse HEAD", h.tip(where))
		own = append(own, h.people...)
	}
	for _, name := range own {
		h.want(h.origin, "git show "+where+":"+name+" || true", name)
	}
}

// checkPushes checks that Reprise has put nothing that people removed on any branch. A person's
// branch that was made before its base was rewritten holds what it held. What trunk has is not removed:
// people may have merged it back, or dropped only a copy of it.
func (h *history) checkPushes(before []string) {
	for _, branch := range []string{taskBranch, h.task.PullBranch} {
		tip := h.tip(branch)
		if tip == "" || slices.Contains(before, tip) {
			continue
		}
		paths := strings.Fields(h.sh(h.origin, "git log -m --format= --name-only "+tip))
		for name, from := range h.removed {
			if slices.Contains(paths, name) && (from != "trunk" || !h.task.Theirs) && h.sh(h.origin, "git ls-tree trunk "+name) == "" {
				h.Fatalf("%s, which people removed from %s, was pushed to %s", name, from, branch)
			}
		}
	}
}
