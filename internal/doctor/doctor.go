// Package doctor examines an install, and says how to fix each fault.
//
// It calls no model, and writes nothing to GitHub.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// stepTimeout keeps one silent server or program from hiding the other findings.
const stepTimeout = 30 * time.Second

// Status is how a check came out.
type Status string

// The results of a check.
const (
	OK      Status = "ok"
	Hint    Status = "hint" // it works, but is probably not what the operator wants
	Fault   Status = "fault"
	Skipped Status = "skipped"
)

// Finding is the result of one check. Its texts are single printable lines.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"` // set for every hint and fault
}

// NewFinding makes its texts single printable lines.
func NewFinding(check string, status Status, detail, fix string) Finding {
	return Finding{Check: printable(check), Status: status, Detail: printable(detail), Fix: printable(fix)}
}

// Options say what to examine.
type Options struct {
	Config  config.Config
	Environ []string
	Dir     string // the current folder, which may be in a clone

	AdminTokenPlace string // where the operator finds it

	// Credentials finds the App as the server would. A zero AppID means none.
	Credentials func(config.Config) (_ github.Credentials, webhookSecret string, err error)
}

// Examine runs every check.
func Examine(ctx context.Context, opts Options) []Finding {
	e := &exam{Options: opts, allowlist: opts.Config.Runner.Network == "allowlist"}
	for _, step := range []func(context.Context){e.database, e.githubApp, e.git, e.gitAccess, e.sandbox, e.registries, e.agents, e.cloneFile, e.boardEntries, e.boardFiles, e.rulesets} {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		step(ctx)
		cancel()
	}
	return e.findings
}

// Healthy reports whether no finding is a fault.
func Healthy(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fault })
}

type exam struct {
	Options
	findings []Finding

	boards    []resume.Board // once the database has been read
	allowlist bool           // by the settings or, once the database has been read, by set-up
	github    *github.Client // once GitHub has accepted the App's key
}

func (e *exam) ok(check, format string, args ...any) {
	e.report(check, OK, fmt.Sprintf(format, args...), "")
}

func (e *exam) report(check string, status Status, detail, fix string) {
	e.findings = append(e.findings, NewFinding(check, status, detail, fix))
}

// printable keeps what a repository's file or a server says from steering the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}
