package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

var (
	faultTasks  = flag.Int("fault.tasks", 4, "tasks in the fault test")
	faultRounds = flag.Int("fault.rounds", 3, "questions that each of them asks")
	faultKills  = flag.Int("fault.kills", 3, "how often a node is killed")
	faultSeed   = flag.Uint64("fault.seed", 1, "seed of the fault test's choices")
)

var faultSettings = settings{
	"runner.lease": "3s", "github.catch_up_interval": "1s", "limits.auto_resumes_per_hour": 0, "runner.question_grace": "1m",
	"board_defaults.follow_up": true,
}

func TestFaultsOnSQLite(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{Seed: *faultSeed}, faultSettings)
	newStorm(t, w, []*node{w.node}, nil).run()
}

func TestFaultsOnThreeNodes(t *testing.T) {
	t.Parallel()
	database := testenv.PostgresCluster(t)
	w := prepareWorld(t, githubsim.Options{Seed: *faultSeed}, faultSettings.with(settings{"database_url": database.Database(t)}))
	newStorm(t, w, []*node{w.node, w.anotherNode("all"), w.anotherNode("runner")}, func() {
		database.Stop(t)
		database.Start(t)
	}).run()
}

// anotherNode prepares a node on the world's database, with a data folder of its own.
func (w *world) anotherNode(role string) *node {
	n := newNode(w.t, nil)
	n.settings = w.settings.with(settings{"listen": n.settings["listen"], "data_dir": n.dataDir, "role": role})
	return n
}

// storm drives tasks through ask, answer and resume while everything fails.
type storm struct {
	*world
	t               *testing.T
	nodes           []*node
	restartDatabase func()

	answered chan struct{} // one for each answer given

	mu    sync.Mutex
	heard map[string]bool // the answers that reached an agent
	last  map[int]*liveTurn
}

// liveTurn lets a task's next agent check on the one before it.
type liveTurn struct {
	sync.Mutex
	*turn
}

func (a *liveTurn) order(order wire.Order) (_ wire.Report, alive bool) {
	a.Lock()
	defer a.Unlock()
	return a.turn.order(order)
}

func newStorm(t *testing.T, w *world, nodes []*node, restartDatabase func()) *storm {
	return &storm{
		world: w, t: t, nodes: nodes, restartDatabase: restartDatabase,
		answered: make(chan struct{}, *faultTasks**faultRounds), heard: map[string]bool{}, last: map[int]*liveTurn{},
	}
}

func (s *storm) run() {
	s.settings["agents.puppet"].(map[string]any)["tools"] = []string{"all"} // which all nodes share
	for _, n := range s.nodes {
		n.start()
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*patience+time.Duration(cap(s.answered))*time.Second)
	var people, agents sync.WaitGroup
	defer func() { cancel(); people.Wait(); agents.Wait() }()
	agents.Go(func() {
		for {
			select {
			case turn := <-s.agent.turns:
				agents.Go(func() { s.playAgent(turn) })
			case <-ctx.Done():
				return
			}
		}
	})

	issues := s.openTasks()
	s.github.SetWebhookFaults(githubsim.WebhookFaults{Drop: 0.15, Repeat: 0.2, Reorder: 0.3})
	s.github.Inject(
		githubsim.Fault{Chance: 0.03, Status: 502},
		githubsim.Fault{Chance: 0.03, Status: 500, AfterApply: true},
		githubsim.Fault{Chance: 0.002, Limit: githubsim.SecondaryLimit, RetryAfter: time.Second},
		githubsim.Fault{Chance: 0.002, Limit: githubsim.PrimaryLimit, Status: 429},
	)
	began := time.Now()
	for _, issue := range issues {
		people.Go(func() { s.playPerson(ctx, issue) })
	}
	restarts := s.wreakHavoc(ctx)
	people.Wait()
	s.check(issues)
	s.t.Logf("%d answers, %d kills, %d database restarts, %d deliveries, %s",
		len(s.heard), *faultKills, restarts, len(s.github.Deliveries()), time.Since(began).Round(time.Second))
}

const managedTitle = "Managed"

// openTasks makes every fourth task a managed one, and links the rest.
func (s *storm) openTasks() (issues []*githubsim.Issue) {
	for i := range *faultTasks {
		if i%4 == 0 {
			issues = append(issues, s.startTask(managedTitle))
			continue
		}
		issue := s.linkedTask("Linked")
		issue.Comment(s.bob, "@agent begin")
		issues = append(issues, issue)
	}
	return issues
}

// wreakHavoc spreads the kills evenly over the answers.
func (s *storm) wreakHavoc(ctx context.Context) (databaseRestarts int) {
	random := rand.New(rand.NewPCG(*faultSeed, 0))
	for kill := range *faultKills {
		for range cap(s.answered) / (*faultKills + 1) {
			select {
			case <-s.answered:
			case <-ctx.Done():
				return databaseRestarts
			}
		}
		victim := s.nodes[random.IntN(len(s.nodes))]
		victim.kill()
		if s.restartDatabase != nil && kill%10 == 1 {
			s.restartDatabase()
			databaseRestarts++
		}
		victim.start()
	}
	return databaseRestarts
}

var (
	taskInPrompt = regexp.MustCompile(`acme/shop#(\d+)`)
	answerText   = regexp.MustCompile(`Answer: answer-(\d+)-(\d+)`)
	commentKey   = regexp.MustCompile(`<!-- reprise:\S+ -->`)
)

// playAgent asks the question after the last one whose answer its session has seen.
func (s *storm) playAgent(t *turn) {
	name := taskInPrompt.FindStringSubmatch(t.Earlier + t.Prompt)
	if name == nil || t.Prompt == "" { // its server was killed before it had written the prompt
		select {
		case <-t.gone:
		case <-time.After(patience):
			s.t.Error("an agent with no prompt was left alive")
		}
		return
	}
	number, _ := strconv.Atoi(name[1])
	agent, round := &liveTurn{turn: t}, 0
	s.mu.Lock()
	earlier := s.last[number]
	s.last[number] = agent
	for _, match := range answerText.FindAllStringSubmatch(t.Earlier+t.Prompt, -1) {
		answered, _ := strconv.Atoi(match[2])
		round = max(round, answered)
		s.heard[match[1]+"-"+match[2]] = true
	}
	s.mu.Unlock()
	if earlier != nil {
		if _, alive := earlier.order(wire.Order{}); alive {
			s.t.Errorf("task %d has two agents alive", number)
		}
	}

	exit := 0
	if strings.Contains(t.Earlier+t.Prompt, "submit_review") {
		agent.call("submit_review", `{"body": "It looks right."}`)
		round = *faultRounds
	} else if s.repo.Issue(number).Title() == managedTitle {
		s.work(agent, number, round)
	}
	if round < *faultRounds {
		if report, _ := agent.order(wire.Order{Ask: &wire.Question{Question: fmt.Sprintf("Question %d-%d?", number, round+1)}}); report.Failed {
			exit = 1 // as an agent would whose tool has failed
		}
	}
	agent.order(wire.Order{Print: "Over to you.", Exit: &exit})
}

// playPerson answers each question once, and never repeats an answer.
func (s *storm) playPerson(ctx context.Context, issue *githubsim.Issue) {
	nudged := map[string]bool{}
	await := func(what string, done func() bool) bool {
		for ctx.Err() == nil {
			soon, cancel := context.WithTimeout(ctx, 5*time.Second)
			err := s.github.Wait(soon, done)
			cancel()
			if err == nil {
				return true
			}
			if runs := s.peek(issue.Ref()).Runs; len(runs) > 0 && runs[len(runs)-1].Status == "failed" && !nudged[runs[len(runs)-1].ID] {
				s.t.Logf("%s needs a person: %s", issue.Ref(), runs[len(runs)-1].Reason)
				nudged[runs[len(runs)-1].ID] = true
				issue.Comment(s.bob, "/agent resume")
			}
		}
		s.t.Errorf("%s never got %s: %+v", issue.Ref(), what, s.peek(issue.Ref()))
		return false
	}
	for round := 1; round <= *faultRounds; round++ {
		question := fmt.Sprintf("Question %d-%d?", issue.Number, round)
		if !await(question, func() bool { return issue.BotComment(question) != nil }) {
			return
		}
		issue.Comment(s.bob, fmt.Sprintf("%s answer-%d-%d", []string{"@agent", "/agent answer"}[round%2], issue.Number, round))
		s.answered <- struct{}{}
	}
	if issue.Title() == managedTitle {
		s.review(issue, await)
	}
	await("the review label alone", func() bool {
		return slices.Equal(slices.DeleteFunc(issue.Labels(), func(l string) bool { return l == "agent" }), []string{"agent:review"})
	})
}

func (s *storm) check(issues []*githubsim.Issue) {
	managed := (len(issues) + 3) / 4
	s.await("every managed task has its pull request", func() bool { return s.t.Failed() || len(s.repo.PullRequests()) >= managed })
	if pulls := len(s.repo.PullRequests()); pulls != managed {
		s.t.Errorf("%d pull requests for %d managed tasks", pulls, managed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, issue := range issues {
		s.checkWork(issue)
		s.wantNothingPostedTwice(issue)
		for round := 1; round <= *faultRounds; round++ {
			if !s.heard[fmt.Sprintf("%d-%d", issue.Number, round)] {
				s.t.Errorf("%s: answer %d never reached its agent", issue.Ref(), round)
			}
		}
	}
}

func (w *world) wantNothingPostedTwice(issue *githubsim.Issue) {
	posted := map[string]int{}
	for _, comment := range issue.BotComments() {
		posted[commentKey.FindString(comment.Body())]++
		if _, after, ok := strings.Cut(comment.Body(), "Question "); ok {
			posted[strings.Fields(after)[0]]++
		}
	}
	for key, times := range posted {
		if times > 1 {
			w.t.Errorf("%s: %s was posted %d times", issue.Ref(), key, times)
		}
	}
}
