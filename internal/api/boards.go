package api

import (
	"cmp"
	"errors"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func boardJSON(b resume.Board) wire.Board {
	own := slices.DeleteFunc(setting.All(), func(e *setting.Entry) bool { return e.Given(b.Own) == nil })
	return wire.Board{
		ID: b.ID, Name: b.Name, Local: b.Local(), Status: b.Status, Prefix: b.Prefix, Repo: redact.WithoutCredentials(b.Remote),
		Settings: b.Settings, Own: convert(own, (*setting.Entry).JSONName), CreatedAt: b.CreatedAt,
	}
}

func (s *server) boardRoutes() []route {
	return []route{
		{http.MethodGet, "/api/projects", s.listBoards},
		{http.MethodPost, "/api/projects", s.createBoard},
		{http.MethodGet, "/api/projects/{board}", s.onBoard(s.showBoard)},
		{http.MethodPatch, "/api/projects/{board}", s.onBoard(s.updateBoard)},
		{http.MethodGet, "/api/resolve/project", s.resolveBoard},
	}
}

func (s *server) listBoards(c *call) error {
	p, err := c.page()
	if err != nil {
		return err
	}
	boards, err := s.Auth.Boards(c.ctx, c.principal)
	if err != nil {
		return err
	}
	if p.after != "" {
		last := slices.IndexFunc(boards, func(b resume.Board) bool { return b.ID == p.after })
		if last < 0 {
			return invalidf("after must be the id of a board in the list.")
		}
		boards = boards[last+1:]
	}
	boards = cut(c, p, boards, func(b resume.Board) string { return b.ID })
	return c.reply(http.StatusOK, convert(boards, boardJSON))
}

func (s *server) showBoard(c *call, in scope) error {
	shown := boardJSON(in.board)
	wanted, err := strconv.ParseBool(cmp.Or(c.query("sources"), "false"))
	if err != nil {
		return invalidf("sources must be true or false.")
	}
	if wanted {
		if shown.Sources, err = s.sources(c.ctx, in); err != nil {
			return err
		}
	}
	return c.reply(http.StatusOK, shown)
}

func (s *server) showChangedBoard(c *call, status int, board resume.Board) error {
	shown := boardJSON(board)
	shown.Warnings = s.boardWarnings(c.ctx, board)
	return c.reply(status, shown)
}

const firstPrefix = "WRK"

const maxBoardNameLength = 64

var (
	boardName   = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._-]*$`)
	taskPrefix  = regexp.MustCompile(`^[A-Z][A-Z0-9]{0,9}$`)
	notInPrefix = regexp.MustCompile(`[^A-Z]`)

	// A URL, or ssh's short form. Neither can be read as a flag or a remote helper.
	remoteURL = regexp.MustCompile(`^((https?|ssh|git|file)://[^-\s]|(\w[\w.-]*@)?\w[\w.-]*:/?[\w.~])`)
)

func (s *server) createBoard(c *call) error {
	if !c.principal.Operator {
		return forbidden("Only the operator can make a local board.")
	}
	var asked wire.NewBoard
	if err := c.read(&asked); err != nil {
		return err
	}
	asked = wire.NewBoard{Name: tidy(asked.Name), Prefix: strings.ToUpper(tidy(asked.Prefix)), Repo: tidy(asked.Repo)}
	if err := checkNewBoard(asked); err != nil {
		return err
	}
	for {
		board, err := s.insertBoard(c, asked)
		if errors.Is(err, store.ErrExists) {
			continue // another call took the name or the prefix meanwhile: look again
		}
		if err != nil {
			return err
		}
		return s.showChangedBoard(c, http.StatusCreated, board)
	}
}

func checkNewBoard(b wire.NewBoard) error {
	switch {
	case !boardName.MatchString(b.Name) || utf8.RuneCountInString(b.Name) > maxBoardNameLength:
		return invalidf("A local board's name is up to 64 letters, digits, spaces, dots, hyphens and underscores. " +
			"A repository gets its board when the GitHub App is installed on it.")
	case b.Prefix != "" && !taskPrefix.MatchString(b.Prefix):
		return invalidf("A prefix is up to 10 letters and digits, and starts with a letter.")
	default:
		return checkRepo(b.Repo)
	}
}

func checkRepo(repo string) error {
	if repo != "" && (strings.ContainsFunc(repo, unicode.IsControl) || !filepath.IsAbs(repo) && !remoteURL.MatchString(repo)) {
		return invalidf("The repository must be an absolute path or a git URL.")
	}
	return nil
}

// changeRepo gives a local board, which only the operator can reach, another repository.
func changeRepo(c *call, tx *store.Tx, board resume.Board, repo string) error {
	// A board that is sent back as it was shown lacks the URL's password.
	if repo == board.Remote || repo == redact.WithoutCredentials(board.Remote) {
		return nil
	}
	if !board.Local() {
		return invalidf("Only a local board can be given a repository.")
	}
	if err := checkRepo(repo); err != nil {
		return err
	}
	working, err := tx.ColumnSize(c.ctx, board.ID, resume.InProgress, 1)
	if err != nil {
		return err
	}
	if working > 0 && board.Remote != "" {
		return problemf(http.StatusConflict, "An agent is working in the present repository. Stop its task, or wait for it.")
	}
	return db.Of(tx).SetBoardRemote(c.ctx, db.SetBoardRemoteParams{ID: board.ID, Remote: repo})
}

func (s *server) insertBoard(c *call, asked wire.NewBoard) (board resume.Board, err error) {
	err = s.Store.Update(c.ctx, func(tx *store.Tx) error {
		others, err := tx.Boards(c.ctx)
		if err != nil {
			return err
		}
		taken := map[string]bool{}
		for _, other := range slices.DeleteFunc(others, func(b resume.Board) bool { return !b.Local() }) {
			switch key := strings.ToLower(other.Name); {
			case key == strings.ToLower(asked.Name):
				return problemf(http.StatusConflict, "There is a board named %q already.", other.Name)
			case other.Prefix == asked.Prefix:
				return problemf(http.StatusConflict, "The board %q has the prefix %s. Choose another.", other.Name, other.Prefix)
			}
			taken[other.Prefix] = true
		}
		if asked.Prefix == "" {
			asked.Prefix = freePrefix(asked.Name, taken)
		}
		if board, err = tx.CreateLocalBoard(c.ctx, asked.Name, asked.Prefix, asked.Repo); err != nil {
			return err
		}
		entry := s.Auth.Entry(c.principal, "board_created", board.Name)
		entry.BoardID, entry.After = board.ID, redact.WithoutCredentials(board.Remote)
		return audit.Record(c.ctx, db.Of(tx), entry)
	})
	return board, err
}

// freePrefix is the name's first three letters, numbered if need be.
func freePrefix(name string, taken map[string]bool) string {
	letters := notInPrefix.ReplaceAllString(strings.ToUpper(name), "")
	if len(taken) == 0 || letters == "" {
		letters = firstPrefix
	}
	stem := letters[:min(len(letters), 3)]
	prefix := stem
	for n := 2; taken[prefix]; n++ {
		prefix = stem + strconv.Itoa(n)
	}
	return prefix
}
