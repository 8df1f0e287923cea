package laptop

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/environ"
)

// Tie is what bot init has set up.
type Tie struct {
	Clone     string `json:"clone"`
	Server    string `json:"server"`
	Board     string `json:"board"`
	Remote    string `json:"remote"`
	Worktrees string `json:"worktrees"` // the folder that bot restore adds them to
}

// Init ties the clone to the machine's server, which wanted.Server names, and to
// a board. What wanted leaves out stays as an earlier Init had it.
func (m *Machine) Init(ctx context.Context, wanted Settings) (Tie, error) {
	c, err := openClone(ctx, m.Dir)
	if err != nil {
		return Tie{}, err
	}
	board, err := m.findBoard(ctx, c, wanted.Board)
	if err != nil {
		return Tie{}, err
	}
	if wanted.Container != "" && !filepath.IsAbs(wanted.Container) {
		wanted.Container = filepath.Join(m.Dir, wanted.Container)
	}
	earlier := c.settings
	wanted.Board, wanted.Container = board.Name, cmp.Or(wanted.Container, earlier.Container)
	if strings.EqualFold(earlier.Board, board.Name) {
		wanted.Remote = cmp.Or(wanted.Remote, earlier.Remote)
	}
	if earlier.Server == wanted.Server {
		wanted.Token = cmp.Or(wanted.Token, earlier.Token)
	}
	c.settings = wanted
	if sure, err := c.chooseRemote(ctx, board); err != nil {
		return Tie{}, err
	} else if address, _ := c.RemoteURL(ctx); !sure && address == usualRemote {
		return Tie{}, c.needRemote(ctx, board)
	} else if !sure {
		c.settings.Remote = usualRemote
		m.warn("no remote has the address of the board's repository, so %s is taken for it. --remote chooses another.", usualRemote)
	}
	if err := c.Exclude(ctx, "/"+localDir+"/"); err != nil {
		return Tie{}, err
	}
	if err := c.settings.write(c.MainDir); err != nil {
		return Tie{}, fmt.Errorf("writing the local settings: %w", err)
	}
	if _, err := m.refreshIndex(ctx, c, board); err != nil {
		return Tie{}, err
	}
	return Tie{Clone: c.MainDir, Server: wanted.Server, Board: board.Name, Remote: c.Remote, Worktrees: m.worktreesDir(c)}, nil
}

func (m *Machine) worktreesDir(c *checkout) string {
	container := cmp.Or(c.settings.Container, "..")
	if rest, ok := strings.CutPrefix(container+"/", "~/"); ok {
		container = filepath.Join(environ.Get(m.Environ, "HOME"), rest)
	}
	return filepath.Join(c.absolute(container), "wts")
}
