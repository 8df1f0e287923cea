// Package config loads and checks the server's settings and a repository's
// .github/reprise.yml.
//
// The structs are the schema. A field's tags give its key (koanf), the form of
// its value (as, oneof, min) and the form of a map's keys (keys).
package config

import (
	"log/slog"
	"time"

	boardsetting "github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// Config is the server's settings, as docs/settings.md describes them. After
// [Load], every path is absolute and every name is in its canonical form.
type Config struct {
	File string `koanf:"-"` // the file that was loaded, if any

	Listen       string        `koanf:"listen" as:"address"`
	PublicURL    string        `koanf:"public_url" as:"origin"` // no final slash
	DataDir      string        `koanf:"data_dir" as:"path"`
	DatabaseURL  string        `koanf:"database_url" as:"postgres"`
	AdminToken   string        `koanf:"admin_token"`
	Role         Role          `koanf:"role" oneof:"all web runner"`
	DefaultAgent string        `koanf:"default_agent" as:"agent"`
	LogLevel     slog.Level    `koanf:"log_level" oneof:"debug info warn error"`
	LogFormat    string        `koanf:"log_format" oneof:"text json"`
	Handle       string        `koanf:"handle" as:"handle"`
	NotifyURL    string        `koanf:"notify_url" as:"url"`
	Retention    time.Duration `koanf:"retention" min:"1s"`

	Labels        Labels        `koanf:"labels"`
	BoardDefaults BoardDefaults `koanf:"board_defaults"`
	Limits        Limits        `koanf:"limits"`
	GitHub        GitHub        `koanf:"github"`
	Runner        Runner        `koanf:"runner"`

	Agents    map[string]Agent `koanf:"agents" keys:"agent"` // always has the built-in four
	Boards    map[string]Board `koanf:"boards" keys:"board"`
	Processes Processes        `koanf:"processes" keys:"name"`
}

// Role says which half of the work a server does.
type Role string

// The roles.
const (
	RoleAll    Role = "all"
	RoleWeb    Role = "web"
	RoleRunner Role = "runner"
)

// Labels names the labels that mirror a task's column, and the one that starts a task.
type Labels struct {
	NeedInput string `koanf:"need_input" as:"label"`
	Working   string `koanf:"working" as:"label"`
	Review    string `koanf:"review" as:"label"`
	Start     string `koanf:"start" as:"label"`
}

// BoardDefaults is what a board has until it is given its own. Its keys come
// from the table of board settings, not from tags.
type BoardDefaults resume.Settings

// Limits is [resume.Limits] as the file spells it.
type Limits struct {
	MaxBudgetUSD       float64 `koanf:"max_budget_usd"`
	DailyUSD           float64 `koanf:"daily_usd"`
	DailyTokens        int64   `koanf:"daily_tokens"`
	AutoResumesPerHour int     `koanf:"auto_resumes_per_hour"`
}

// GitHub describes the App and how fast it may call.
type GitHub struct {
	AppID           int64         `koanf:"app_id"`
	PrivateKeyFile  string        `koanf:"private_key_file" as:"path"`
	WebhookSecret   string        `koanf:"webhook_secret"`
	ClientID        string        `koanf:"client_id"`
	ClientSecret    string        `koanf:"client_secret"`
	APIURL          string        `koanf:"api_url" as:"base"`           // ends in a slash
	WebURL          string        `koanf:"web_url" as:"remote"`         // ends in a slash
	AllowedAccounts []string      `koanf:"allowed_accounts" as:"login"` // lower case; empty allows all
	CatchUpInterval time.Duration `koanf:"catch_up_interval"`           // zero: never
	PollInterval    time.Duration `koanf:"poll_interval"`               // zero: never
	WritesPerMinute int           `koanf:"writes_per_minute" min:"1"`
	WritesPerHour   int           `koanf:"writes_per_hour" min:"1"`
}

// Runner describes the pool that runs agents.
type Runner struct {
	Size           int           `koanf:"size" min:"1"`
	Timeout        time.Duration `koanf:"timeout" min:"1ms"`
	Lease          time.Duration `koanf:"lease" min:"1ms"`
	ShutdownGrace  time.Duration `koanf:"shutdown_grace"`
	QuestionGrace  time.Duration `koanf:"question_grace"`
	LimitBackoff   time.Duration `koanf:"limit_backoff" min:"1ms"`
	IdleTrees      time.Duration `koanf:"idle_trees"`           // zero keeps them
	CacheSize      int64         `koanf:"cache_size" as:"size"` // in bytes; zero keeps no cache
	Sandbox        Sandbox       `koanf:"sandbox" oneof:"auto required off"`
	SandboxRead    []string      `koanf:"sandbox_read" as:"path"`
	SandboxWrite   []string      `koanf:"sandbox_write" as:"path"`
	SandboxWrapper []string      `koanf:"sandbox_wrapper" as:"argv"`
	Network        string        `koanf:"network" oneof:"open allowlist"` // empty: what set-up chose, else open
	AllowHosts     []string      `koanf:"allow_hosts" as:"host"`
	RequestHosts   bool          `koanf:"request_hosts"`
}

// Sandbox says whether agents must be confined.
type Sandbox string

// The sandbox settings.
const (
	SandboxAuto     Sandbox = "auto"
	SandboxRequired Sandbox = "required"
	SandboxOff      Sandbox = "off"
)

// Board is one entry under boards: what the operator gives the boards that its name or pattern matches.
type Board struct {
	Settings  resume.Overrides `koanf:"-"` // the keys of board_defaults
	Repo      RepoLayer        `koanf:"-"` // the keys of the repository's file
	OwnerFile *bool            `koanf:"owner_file"`

	Env   map[string]string `koanf:"env" keys:"variable" as:"verbatim"`
	Files map[string]string `koanf:"files" keys:"tree path" as:"path"` // from the path in the tree to the path on the server

	// SetupEnv holds secrets that only a trusted setup gets.
	SetupEnv map[string]string `koanf:"setup_env" keys:"variable" as:"verbatim"`

	// ReadRepos names other repositories, or patterns of them, that submodules may be read from.
	ReadRepos []string `koanf:"read_repos" as:"repositories"`
	// AllowHosts adds to the runner's.
	AllowHosts []string `koanf:"allow_hosts" as:"host"`

	Instructions string               `koanf:"instructions"` // for every agent's prompt
	MCPServers   map[string]MCPServer `koanf:"mcp_servers" keys:"name"`
}

// Default returns the settings of a server that was given none. It leaves
// DataDir empty, which [Load] finds from the environment.
func Default() Config {
	names := resume.DefaultNames()
	return Config{
		Listen:    "127.0.0.1:8080",
		Role:      RoleAll,
		LogLevel:  slog.LevelInfo,
		LogFormat: "text",
		Handle:    names.Handle,
		Retention: 720 * time.Hour,
		Labels: Labels{
			NeedInput: names.NeedInputLabel,
			Working:   names.WorkingLabel,
			Review:    names.ReviewLabel,
			Start:     names.StartLabel,
		},
		BoardDefaults: BoardDefaults(boardsetting.Defaults()),
		Limits:        Limits{MaxBudgetUSD: 100, AutoResumesPerHour: 20},
		GitHub: GitHub{
			APIURL:          "https://api.github.com/",
			WebURL:          "https://github.com/",
			CatchUpInterval: time.Minute,
			PollInterval:    30 * time.Second,
			WritesPerMinute: 70,
			WritesPerHour:   450,
		},
		Runner: Runner{
			Size:          4,
			Timeout:       time.Hour,
			Lease:         15 * time.Second,
			ShutdownGrace: 20 * time.Second,
			QuestionGrace: 10 * time.Second,
			LimitBackoff:  5 * time.Minute,
			IdleTrees:     72 * time.Hour,
			CacheSize:     20e9,
			Sandbox:       SandboxAuto,
			RequestHosts:  true,
		},
		Agents: builtInAgents(),
	}
}

// Names returns the words by which people address the bot. The App's slug is
// not a setting: GitHub tells it.
func (c Config) Names(appSlug string) resume.Names {
	return resume.Names{
		Handle:         c.Handle,
		AppSlug:        appSlug,
		NeedInputLabel: c.Labels.NeedInput,
		WorkingLabel:   c.Labels.Working,
		ReviewLabel:    c.Labels.Review,
		StartLabel:     c.Labels.Start,
	}
}

// BoardSettings returns what a board has until it is given its own.
func (c Config) BoardSettings() resume.Settings { return resume.Settings(c.BoardDefaults) }

// ServerLimits returns the limits that bind every board.
func (c Config) ServerLimits() resume.Limits { return resume.Limits(c.Limits) }

// Templates returns the built-in processes and the server's own, by name.
func (c Config) Templates() []resume.Template { return c.Processes.over(resume.BuiltInTemplates()) }
