package workplace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// managed is the task's own clone.
type managed struct {
	places *Places
	run    Run
	repo   *Repository
	cell   cell
	task   worktree.Task
	tree   *worktree.Tree

	work    worktree.Work // as it was last checked
	message string        // for its uncommitted part
	returns int           // how often it has gone back to the agent
	notes   []string      // beside the tree's
}

// OpenManaged readies the task's tree, and runs the repository's setup if that is new.
func (p *Places) OpenManaged(ctx context.Context, run Run, repo *Repository) (Place, error) {
	m := &managed{places: p, run: run, repo: repo}
	work, err := m.seeRemote(ctx, repo.origin)
	if err != nil {
		return nil, err
	}
	m.task = repo.origin.branches(work)
	m.task.Shelf = m.shelf()
	if err := m.equip(worktree.TreeDir(p.boardDir(run.Board.ID), work.Slug)); err != nil {
		return nil, err
	}
	if m.tree, err = retry.Get(ctx, remoteRetries, func() (*worktree.Tree, error) { return repo.mirror.Open(ctx, m.task) }); err != nil {
		return nil, err
	}
	return m, nil
}

// equip adds to the task what its tree in dir needs of the board and of the sandbox.
func (m *managed) equip(dir string) error {
	run, repo := m.run, m.repo
	m.cell = m.places.treeCell(run.Board.ID, m.task.Slug, run.Home, run.Network)
	m.cell.dir = dir
	m.task.Files, m.task.Hidden = run.Board.Files, run.Occupant.Hidden
	m.task.Submodule, m.task.Secrets, m.task.Guard = m.submoduleRemote, run.Secrets.Unpushable, m.guardPush
	_, claimed := run.Lease.Latest()
	m.task.Mask, m.task.RunAt, m.task.Account, m.task.Credit = run.Secrets.Mask, claimed.CreatedAt, run.Account, m.credit()
	m.task.Sandbox = worktree.Sandbox{Exec: m.cell.runGit, Env: m.scriptEnv()}
	if strings.TrimSpace(repo.File.Setup) != "" {
		m.task.Setup = m.newSetup()
	}
	return recoverHome(run.Home)
}

func (p *Places) treeCell(boardID, slug, home string, network Network) cell {
	policy := p.Policy
	policy.Home, policy.Fixed = home, true
	policy.Offline, policy.Exit = network.Offline, network.Exit
	return cell{p.Sandbox, policy, worktree.TreeDir(p.boardDir(boardID), slug)}
}

func (m *managed) shelf() shelf { return shelf{m.places.Saves, m.run.Task, m.run.Store} }

func (m *managed) Session() agent.Session {
	s := agent.Session{HostDir: m.cell.dir, HostHome: m.run.Home}
	s.Dir, s.Home = m.cell.sandbox.Seen(s.HostDir, s.HostHome)
	return s
}

func (m *managed) Env() []string { return m.run.Board.Env }

func (m *managed) Exec(ctx context.Context, cmd agent.Command) (int, error) {
	return m.cell.runAgent(ctx, cmd, m.run)
}

func (m *managed) Brief(ctx context.Context, b *resume.Briefing) {
	m.tell(ctx, b, m.tree.ForAgent)
	b.Tree = append(b.Tree, m.wording(ctx)...)
	var err error
	if b.Artifacts, err = m.tree.Artifacts(); err != nil {
		m.note("Earlier stages' files are left out of the prompt", err)
	}
}

// tell gives the agent the repository's instructions, and these paragraphs about its tree.
func (m *managed) tell(ctx context.Context, b *resume.Briefing, paragraphs []string) {
	guidance, leftOut := m.repo.instruct(ctx, m.run.Occupant.Instructions, m.Session())
	b.Guidance, m.notes = guidance, append(m.notes, leftOut...)
	for _, paragraph := range paragraphs {
		b.Tree = append(b.Tree, m.run.Secrets.Mask(agent.Printable(paragraph)))
	}
}

func (m *managed) note(what string, err error) {
	m.notes = append(m.notes, fmt.Sprintf("%s: %v.", what, err))
}

func (m *managed) Notes() []string { return slices.Concat(m.tree.Notes, m.notes) }

func (m *managed) Close() error { return m.tree.Close() }
