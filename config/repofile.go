package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/resume"
)

// RepoFilePath is where a repository keeps its [RepoFile], on the default branch.
const RepoFilePath = ".github/reprise.yml"

const (
	maxStages         = 20
	maxReturns        = 10
	defaultMaxReturns = 2
)

// RepoFile is a repository's own settings.
type RepoFile struct {
	Setup     string    `koanf:"setup" as:"script"`  // a shell command that prepares a new working tree
	Verify    string    `koanf:"verify" as:"script"` // a shell command that must pass before review
	Processes Processes `koanf:"processes" keys:"name"`

	// CacheKey names files, folders and patterns. While they stay the same, a new tree need not run Setup.
	CacheKey []string `koanf:"cache_key" as:"tree pattern"`

	PullRequest PullRequest `koanf:"pull_request"`
}

// PullRequest is what a repository requires of Reprise's pull requests and commits.
type PullRequest struct {
	Draft     bool     `koanf:"draft"`
	Reviewers []string `koanf:"reviewers" as:"reviewer"` // logins, and teams as org/team
	Labels    []string `koanf:"labels" as:"label"`
	SignOff   bool     `koanf:"sign_off"`
	Signed    bool     `koanf:"signed"`
}

// Processes are templates of stages, by name.
type Processes map[string]Process

// Process is [resume.Template] as the file spells it.
type Process struct {
	Stages []Stage `koanf:"stages"`
}

// Stage is [resume.Stage] as the file spells it.
type Stage struct {
	Name       string   `koanf:"name" as:"stage"`
	Agents     []string `koanf:"agents" as:"agent"`
	Prompt     string   `koanf:"prompt"`
	Approval   bool     `koanf:"approval"`
	ReturnsTo  string   `koanf:"returns_to" as:"stage"`
	MaxReturns int      `koanf:"max_returns" min:"1"`
}

// ParseRepoFile reads a repository's file. An error gives the line and the
// cause, and may quote the file, which is untrusted text.
func ParseRepoFile(data []byte) (RepoFile, error) {
	layer, err := ParseRepoLayer(RepoFilePath, data)
	return layer.File, err
}

// Templates returns the server's processes with the repository's laid over them.
func (f RepoFile) Templates(server []resume.Template) []resume.Template {
	return f.Processes.over(server)
}

func (p Processes) over(base []resume.Template) []resume.Template {
	templates := slices.DeleteFunc(slices.Clone(base), func(t resume.Template) bool {
		_, replaced := p[t.Name]
		return replaced
	})
	for name, process := range p {
		template := resume.Template{Name: name}
		for _, stage := range process.Stages {
			if stage.ReturnsTo != "" && stage.MaxReturns == 0 {
				stage.MaxReturns = defaultMaxReturns
			}
			template.Stages = append(template.Stages, resume.Stage(stage))
		}
		templates = append(templates, template)
	}
	slices.SortFunc(templates, func(a, b resume.Template) int { return strings.Compare(a.Name, b.Name) })
	return templates
}

// noteAgents enters the agents that stages name, by their keys.
func (p Processes) noteAgents(prefix string, uses map[string]string) {
	for name, process := range p {
		for i, stage := range process.Stages {
			for j, agent := range stage.Agents {
				uses[itemKey(prefix+stageKey(name, i)+".agents", j)] = agent
			}
		}
	}
}

// check is given what stands before "processes" in its key.
func (p Processes) check(prefix string, from origins) error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		stages := p[name].Stages
		if len(stages) == 0 || len(stages) > maxStages {
			return from.errorf(prefix+"processes."+name, "has %d stages: give it 1 to %d", len(stages), maxStages)
		}
		var earlier []string
		for i, stage := range stages {
			if err := stage.check(from, prefix+stageKey(name, i), earlier); err != nil {
				return err
			}
			earlier = append(earlier, stage.Name)
		}
	}
	return nil
}

func stageKey(process string, i int) string {
	return itemKey(fmt.Sprintf("processes.%s.stages", process), i)
}

func (s Stage) check(from origins, key string, earlier []string) error {
	switch {
	case s.Name == "":
		return from.errorf(key, "a stage needs a name")
	case slices.Contains(earlier, s.Name):
		return from.errorf(key+".name", "an earlier stage is also called %q", s.Name)
	case s.ReturnsTo != "" && len(earlier) == 0:
		return from.errorf(key+".returns_to", "the first stage has no earlier stage to return to")
	case s.ReturnsTo != "" && !slices.Contains(earlier, s.ReturnsTo):
		return from.errorf(key+".returns_to", "%q is not an earlier stage: use %s", s.ReturnsTo, anyOf(earlier))
	case s.ReturnsTo == "" && s.MaxReturns > 0:
		return from.errorf(key+".max_returns", "needs returns_to, the stage that the work goes back to")
	case s.MaxReturns > maxReturns:
		return from.errorf(key+".max_returns", "%d is too many: use 1 to %d", s.MaxReturns, maxReturns)
	}
	for i, agent := range s.Agents {
		if slices.Index(s.Agents, agent) < i {
			return from.errorf(key+".agents", "%q is listed twice", agent)
		}
	}
	return nil
}
