package laptop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The person's own files, which git is told to ignore.
const (
	localDir     = ".reprise.local"
	settingsFile = "settings.yml"
	tokenFile    = "token"

	maxLocalFileBytes = 64 << 10
)

// Settings tie a clone, with all its worktrees, to a server and a board.
type Settings struct {
	Server    string `yaml:"server,omitempty"` // empty: the one that the bot's own settings describe
	Board     string `yaml:"board"`
	Remote    string `yaml:"remote,omitempty"`    // empty: the one whose address is the board's
	Container string `yaml:"container,omitempty"` // holds wts/; relative to the clone, and by default beside it

	Token string `yaml:"-"` // for Server alone; kept in a file of its own
}

// FindSettings returns the settings of the clone that holds dir, or the zero value if there are none.
func FindSettings(ctx context.Context, dir string) (Settings, error) {
	c, err := openClone(ctx, dir)
	if errors.As(err, new(noCloneError)) {
		return Settings{}, nil
	}
	if err != nil {
		return Settings{}, err
	}
	return c.settings, nil
}

// readSettings reads the folder of the main clone. A worktree's copy is never
// read: an agent has had its hands on the branch that is checked out there.
func readSettings(mainDir string) (Settings, error) {
	name := filepath.Join(mainDir, localDir, settingsFile)
	data, err := readSmallFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, nil
	}
	if err != nil {
		return Settings{}, err
	}
	s, err := parseSettings(data)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w; mend it, or delete it and run `bot init`", name, err)
	}
	token, err := readSmallFile(filepath.Join(mainDir, localDir, tokenFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Settings{}, err
	}
	s.Token = strings.Trim(string(token), "\ufeff \t\r\n")
	return s, nil
}

func readSmallFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxLocalFileBytes+1))
	if len(data) > maxLocalFileBytes {
		return nil, fmt.Errorf("%s is larger than %d KiB", name, maxLocalFileBytes>>10)
	}
	return data, err
}

func parseSettings(data []byte) (s Settings, err error) {
	var entries map[string]yaml.Node
	if err := yaml.Unmarshal(data, &entries); err != nil {
		return s, err
	}
	fields := map[string]*string{"server": &s.Server, "board": &s.Board, "remote": &s.Remote, "container": &s.Container}
	for key, value := range entries {
		field := fields[strings.ToLower(strings.TrimSpace(key))]
		switch {
		case field == nil:
			return s, fmt.Errorf("line %d: unknown key %.40q: the keys are server, board, remote and container", value.Line, key)
		case *field != "":
			return s, fmt.Errorf("line %d: %s is given twice", value.Line, key)
		case value.Decode(field) != nil:
			return s, fmt.Errorf("line %d: %s must be one piece of text", value.Line, key)
		}
		*field = strings.TrimSpace(*field)
	}
	s.Server = strings.TrimRight(s.Server, "/")
	if address, err := url.Parse(s.Server); s.Server != "" && (err != nil || address.Host == "") {
		return s, fmt.Errorf("the server %.80q is not a URL such as https://reprise.example.com", s.Server)
	}
	if s.Board == "" {
		return s, errors.New("it names no board")
	}
	return s, nil
}

func (s Settings) write(mainDir string) error {
	data, err := yaml.Marshal(s)
	if err != nil {
		return err
	}
	dir := filepath.Join(mainDir, localDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The old token goes first, so that it is never paired with a new server.
	if err := os.RemoveAll(filepath.Join(dir, tokenFile)); err != nil {
		return err
	}
	const header = "# Written by bot init. The copy in the main clone is the one that counts.\n"
	if err := os.WriteFile(filepath.Join(dir, settingsFile), append([]byte(header), data...), 0o600); err != nil || s.Token == "" {
		return err
	}
	return os.WriteFile(filepath.Join(dir, tokenFile), []byte(s.Token+"\n"), 0o600)
}
