package agent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// No ref can be read as a flag or a path.
var (
	uuidRef  = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	plainRef = regexp.MustCompile(`^[[:alnum:]][\w.:-]{0,127}$`)
)

// CheckRef says why ref cannot name a session of this agent.
func (a *Agent) CheckRef(ref string) error {
	if a.refs.MatchString(ref) {
		return nil
	}
	want := "up to 128 letters, digits and _ . : -, starting with a letter or digit"
	if a.refs == uuidRef {
		want = "a UUID"
	}
	return fmt.Errorf("%q is not a session id of %s: expected %s", shorten(ref, maxStepBytes), a.spec.Name, want)
}

// ErrOwnSessionsOnly is for an agent that does not take people's sessions.
var ErrOwnSessionsOnly = errors.New("an ACP agent continues only the sessions that Reprise began")

// InteractiveResume returns the agent's own command for continuing a session
// at a terminal, to be run in the session's working folder.
func (a *Agent) InteractiveResume(ref string) ([]string, error) {
	if err := a.CheckRef(ref); err != nil {
		return nil, err
	}
	if !a.TakesPeoplesSessions() {
		return nil, ErrOwnSessionsOnly
	}
	return withRef(a.resumeArgv, ref), nil
}

// withRef fills in {ref} in a command's arguments.
func withRef(template []string, ref string) []string {
	argv := slices.Clone(template)
	for i := 1; i < len(argv); i++ {
		argv[i] = strings.ReplaceAll(argv[i], "{ref}", ref)
	}
	return argv
}
