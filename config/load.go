package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	boardsetting "github.com/reprise-bot/reprise/internal/setting"
)

// Sources are where settings come from. Flags beat the environment, which
// beats the file.
type Sources struct {
	File    string            // empty: the file that REPRISE_CONFIG names, if any
	Environ []string          // as from os.Environ
	Flags   map[string]string // the flags that were given, by key: "runner.size"
}

// Load reads and checks the settings. It creates nothing, and opens no file
// but the settings file. An error names the line, variable or flag at fault.
func Load(src Sources) (Config, error) {
	env := parseEnviron(src.Environ)
	r := reader{from: origins{}, home: env.home(), dir: "."}
	c := Default()

	var fromFile tree
	var err error
	if name := cmp.Or(src.File, strings.TrimSpace(env["REPRISE_CONFIG"])); name != "" {
		if c.File, err = r.path(name); err != nil {
			return Config{}, fmt.Errorf("finding the settings file: %w", err)
		}
		if fromFile, err = r.readFile(c.File); err != nil {
			return Config{}, err
		}
	}
	settings := schemaOf[Config]().settings(nil, env.agentNames(fromFile))
	fromEnv, err := r.readEnvironment(env, settings)
	if err != nil {
		return Config{}, err
	}
	fromFlags, err := r.readFlags(src.Flags, settings)
	if err != nil {
		return Config{}, err
	}
	if err := merge(&c, fromFile, fromEnv, fromFlags); err != nil {
		return Config{}, err
	}
	if err := c.completeBoards(fromFile, r.from); err != nil {
		return Config{}, err
	}
	c.complete(env, r.from)
	if err := c.check(r.from); err != nil {
		return Config{}, err
	}
	return c, nil
}

// readFile resolves the file's relative paths against its own folder.
func (r reader) readFile(path string) (tree, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading settings: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading settings: %w", err)
	}
	r.dir = filepath.Dir(path)
	return r.readYAML(path, data, schemaOf[Config]())
}

// merge lays checked values over the target's defaults, the last on top.
func merge(target any, layers ...tree) error {
	k := koanf.New(".")
	for _, layer := range layers {
		if err := k.Load(confmap.Provider(layer, ""), nil); err != nil {
			return fmt.Errorf("merging settings: %w", err)
		}
	}
	decoding := koanf.UnmarshalConf{DecoderConfig: &mapstructure.DecoderConfig{
		DecodeHook:       mapstructure.ComposeDecodeHookFunc(decodeBoardDefaults, mapstructure.TextUnmarshallerHookFunc()),
		WeaklyTypedInput: true,
	}}
	if err := k.UnmarshalWithConf("", target, decoding); err != nil {
		return fmt.Errorf("decoding settings: %w", err)
	}
	return nil
}

// complete fills in the defaults that depend on something else.
func (c *Config) complete(env environment, from origins) {
	c.DataDir = cmp.Or(c.DataDir, env.dataDir())
	for name, agent := range c.Agents {
		c.Agents[name] = agent.completed(name)
	}
	if from["github.api_url"] == "" {
		c.GitHub.APIURL = cmp.Or(apiURLOf(c.GitHub.WebURL), c.GitHub.APIURL)
	}
	if from["board_defaults.budget_usd"] == "" && c.Limits.MaxBudgetUSD > 0 {
		c.BoardDefaults.BudgetUSD = min(c.BoardDefaults.BudgetUSD, c.Limits.MaxBudgetUSD)
	}
}

// apiURLOf returns the API that belongs to a GitHub's pages, or "" if they are a folder of repositories.
func apiURLOf(webURL string) string {
	site, err := url.Parse(webURL)
	if err != nil || site.Scheme != "http" && site.Scheme != "https" {
		return ""
	}
	if host := strings.TrimPrefix(strings.ToLower(site.Hostname()), "www."); host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		return "https://api." + host + "/"
	}
	return webURL + "api/v3/"
}

// check holds the rules that involve more than one value.
func (c Config) check(from origins) error {
	switch ceiling := c.Limits.MaxBudgetUSD; {
	case c.DataDir == "":
		return errors.New("there is no home folder to keep data in: set data_dir or REPRISE_DATA_DIR")
	case c.GitHub.AppID != 0 && c.GitHub.PrivateKeyFile == "":
		return from.errorf("github.app_id", "the App also needs github.private_key_file")
	case c.GitHub.ClientSecret != "" && c.GitHub.ClientID == "":
		return from.errorf("github.client_secret", "signing in also needs github.client_id")
	case ceiling > 0 && c.BoardDefaults.BudgetUSD > ceiling:
		return from.errorf("board_defaults.budget_usd", "is above limits.max_budget_usd (%v): raise that too", ceiling)
	}
	for _, name := range c.AgentNames() {
		if err := c.Agents[name].check(from); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Boards)) {
		if err := c.Boards[name].checkServers("boards."+name, from); err != nil {
			return err
		}
	}
	return cmp.Or(c.Labels.check(from), c.Processes.check("", from), c.checkBoardBudgets(from), c.checkAgentsExist(from))
}

func (l Labels) check(from origins) error {
	labels := map[string]string{
		"labels.need_input": l.NeedInput, "labels.working": l.Working, "labels.review": l.Review, "labels.start": l.Start,
	}
	keys := slices.Sorted(maps.Keys(labels))
	for _, key := range keys {
		for _, other := range keys {
			if key != other && from[key] != "" && strings.EqualFold(labels[key], labels[other]) {
				return from.errorf(key, "%q is also %s: each needs a label of its own", labels[key], other)
			}
		}
	}
	return nil
}

func (c Config) checkAgentsExist(from origins) error {
	uses := map[string]string{"default_agent": c.DefaultAgent, "board_defaults.agent": c.BoardDefaults.Agent}
	c.Processes.noteAgents("", uses)
	for name, board := range c.Boards {
		uses["boards."+name+".agent"], _ = boardsetting.Agent.In(board.Settings)
		board.Repo.File.Processes.noteAgents("boards."+name+".", uses)
	}
	for _, key := range slices.Sorted(maps.Keys(uses)) {
		if _, ok := c.Agents[uses[key]]; !ok && uses[key] != "" {
			return from.errorf(key, "there is no agent %q: use %s", uses[key], anyOf(c.AgentNames()))
		}
	}
	return nil
}

func (e environment) home() string {
	home, _ := os.UserHomeDir() // whoever needs a home reports that there is none
	return cmp.Or(e["HOME"], home)
}

func (e environment) dataDir() string {
	switch home := e.home(); {
	case filepath.IsAbs(e["XDG_DATA_HOME"]):
		return filepath.Join(e["XDG_DATA_HOME"], "reprise")
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "reprise")
	default:
		return filepath.Join(home, ".local", "share", "reprise")
	}
}
