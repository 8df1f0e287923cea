package agent

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/redact"
)

const tokenVariable = "REPRISE_RUN_TOKEN"

var (
	basicVariables = []string{"PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"}

	secretField = regexp.MustCompile(`(?i)"[\w-]*(?:key|token|secret|password|authorization|access|refresh)"\s*:\s*"(?:Bearer )?([^"{}]+)"`)
)

// BasicEnv returns the variables of environ that every program in a working tree inherits.
func BasicEnv(environ []string) []string {
	return parseEnvironment(environ).basic().list()
}

func (e environment) basic() environment {
	basic := e.only(basicVariables...)
	maps.Copy(basic, parseEnvironment(network.Env(e.list())))
	return basic
}

type environment map[string]string

func parseEnvironment(entries []string) environment {
	env := environment{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// only returns the named variables that have a value.
func (e environment) only(names ...string) environment {
	picked := environment{}
	for _, name := range names {
		if value := e[name]; value != "" {
			picked[name] = value
		}
	}
	return picked
}

func (e environment) list() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}

// lookPath is exec.LookPath with this environment's PATH.
func (e environment) lookPath(program string) (string, error) {
	if strings.ContainsRune(program, filepath.Separator) {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(e["PATH"]) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

// inheritedEnv returns the credentials and listed variables that the agent inherits.
func (a *Agent) inheritedEnv() environment {
	if a.spec.LoginFile != "" {
		// The programs prefer a key to a login, and would bill it.
		return a.environ.only(a.spec.Env...)
	}
	if p := a.spec.Provider; p.API != "" {
		env := a.environ.only(a.spec.Env...)
		env[p.URLIn], env[p.KeyIn] = p.URL, a.environ[p.KeyFrom]
		return env
	}
	return a.environ.only(slices.Concat(a.keys, a.spec.Env)...)
}

// Secrets returns the credentials that this agent is given, for masking: the
// values of variables named like one, passwords in URLs, and the keys and
// tokens inside JSON values and the login file.
func (a *Agent) Secrets() []string {
	var secrets []string
	addFields := func(json string) {
		for _, match := range secretField.FindAllStringSubmatch(json, -1) {
			secrets = append(secrets, match[1])
		}
	}
	for name, value := range a.inheritedEnv() {
		if redact.IsSecretName(name) || name == a.spec.Provider.KeyIn {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, redact.URLPassword(value))
		addFields(value)
	}
	// A run reports a login file that cannot be read.
	if login, err := os.ReadFile(a.spec.LoginFile); err == nil {
		addFields(string(login))
	}
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < redact.MinLength })
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
