package laptop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/git"
)

const usualRemote = "origin"

type remote struct{ name, address string }

// remotes lists origin first, and last the clone itself, which may be a local board's repository.
func (c *checkout) remotes(ctx context.Context) ([]remote, error) {
	entries, err := gitIn(c.MainDir).List(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`)
	if err != nil && !git.IsNo(err) {
		return nil, err
	}
	var all []remote
	for _, entry := range entries {
		key, address, _ := strings.Cut(entry, "\n")
		r := remote{strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url"), address}
		if r.name == usualRemote {
			all = slices.Insert(all, 0, r)
		} else {
			all = append(all, r)
		}
	}
	return append(all, remote{c.MainDir, c.MainDir}), nil
}

var shortSSH = regexp.MustCompile(`^(?:[^/@]+@)?([^/:]+):(.*)$`)

// splitAddress reduces the spellings of a repository's address to one. A folder has no host.
func splitAddress(address string) (host, path string) {
	path = address
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		host, path = u.Hostname(), u.Path
	} else if match := shortSSH.FindStringSubmatch(address); match != nil {
		host, path = match[1], match[2]
	}
	if host == "" {
		return "", path
	}
	return strings.ToLower(host), strings.ToLower(strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
}

// leadsTo reports whether a remote is the board's repository. A GitHub
// repository's host is not compared, since people give it aliases for ssh.
func (c *checkout) leadsTo(r remote, board wire.Board) bool {
	host, path := splitAddress(r.address)
	if !board.Local {
		return host != "" && strings.HasSuffix("/"+path, "/"+strings.ToLower(board.Name))
	}
	boardHost, boardPath := splitAddress(board.Repo)
	if host != "" || boardHost != "" {
		return host == boardHost && path == boardPath
	}
	here, err := os.Stat(c.absolute(path))
	there, boardErr := os.Stat(boardPath)
	return err == nil && boardErr == nil && os.SameFile(here, there)
}

func (c *checkout) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.MainDir, path)
}

// findBoard returns the board that is named, else that of bot init, else that of the clone's remote.
func (m *Machine) findBoard(ctx context.Context, c *checkout, name string) (wire.Board, error) {
	if name = cmp.Or(name, c.settings.Board); name != "" {
		return m.Server.FindBoard(ctx, name)
	}
	boards, err := m.Server.Boards(ctx)
	if err != nil {
		return wire.Board{}, err
	}
	remotes, err := c.remotes(ctx)
	if err != nil {
		return wire.Board{}, err
	}
	for _, r := range remotes {
		switch matches := slices.DeleteFunc(slices.Clone(boards), func(b wire.Board) bool { return !c.leadsTo(r, b) }); len(matches) {
		case 0:
		case 1:
			return matches[0], nil
		default:
			return wire.Board{}, fmt.Errorf("both %q and %q are boards for this repository: choose with --board", matches[0].Name, matches[1].Name)
		}
	}
	return wire.Board{}, errors.New("no board is for this clone's repository: name one with --board (`bot board list` shows them), " +
		"or make one with `bot board create NAME --repo PATH_OR_URL`")
}

// chooseRemote points the clone at the board's repository. It reports whether
// the address showed that, and otherwise leaves the clone at origin.
func (c *checkout) chooseRemote(ctx context.Context, board wire.Board) (sure bool, err error) {
	remotes, err := c.remotes(ctx)
	if err != nil {
		return false, err
	}
	if named := c.settings.Remote; named != "" && strings.EqualFold(c.settings.Board, board.Name) {
		if !slices.ContainsFunc(remotes, func(r remote) bool { return r.name == named }) {
			return false, fmt.Errorf("this clone has no remote %q: choose one with `bot init --remote NAME`", named)
		}
		c.Remote = named
		return true, nil
	}
	if i := slices.IndexFunc(remotes, func(r remote) bool { return c.leadsTo(r, board) }); i >= 0 {
		c.Remote = remotes[i].name
		return true, nil
	}
	return false, nil
}

// needRemote is chooseRemote for a command that pushes, and so must not guess.
func (c *checkout) needRemote(ctx context.Context, board wire.Board) error {
	sure, err := c.chooseRemote(ctx, board)
	if err == nil && !sure {
		err = fmt.Errorf("no remote of this clone is the repository of %[1]s: add one with `git remote add`, "+
			"or say which it is with `bot init --board %[1]q --remote NAME`", board.Name)
	}
	return err
}
