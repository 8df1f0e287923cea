package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func sessionJSON(s resume.Session) wire.Session {
	return wire.Session{
		Tool: s.Tool, Ref: s.Ref, RefType: s.RefType(), WorkingDir: s.WorkingDir, LinkedAt: s.LinkedAt.UTC(),
		Managed: !s.Linked(), Host: s.Host,
	}
}

func (s *server) sessionRoutes() []route {
	return []route{
		{http.MethodPut, "/api/tasks/{task}/session", s.onTask(s.linkSession)},
		{http.MethodGet, "/api/tasks/{task}/resume-command", s.onTask(s.resumeCommand)},
	}
}

const maxPathBytes = 4096

// None of these can be read as a flag or a path.
var (
	plainWord = regexp.MustCompile(`^[[:alnum:]][\w.:-]{0,127}$`)
	hostName  = regexp.MustCompile(`^[[:alnum:]][\w.-]{0,252}$`)
)

func checkLink(l wire.Link) error {
	const rule = "up to 128 letters, digits and _ . : -, starting with a letter or digit"
	switch {
	case !plainWord.MatchString(l.Tool):
		return invalidf("The tool must be an agent's name: %s.", rule)
	case !plainWord.MatchString(l.Ref):
		return invalidf("The ref must be a session's id: %s.", rule)
	case !filepath.IsAbs(l.WorkingDir) || len(l.WorkingDir) > maxPathBytes || strings.ContainsFunc(l.WorkingDir, unicode.IsControl):
		return invalidf("The working folder must be an absolute path of up to %d bytes, without control characters.", maxPathBytes)
	case !hostName.MatchString(l.Host):
		return invalidf("The host must be a machine's name.")
	default:
		return nil
	}
}

func (s *server) linkSession(c *call, in taskScope) error {
	var link wire.Link
	if err := c.read(&link); err != nil {
		return err
	}
	ownHost, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("finding this host's name: %w", err)
	}
	link.Tool, link.Ref, link.Host = tidy(link.Tool), tidy(link.Ref), cmp.Or(tidy(link.Host), ownHost)
	if err := checkLink(link); err != nil {
		return err
	}
	nodes, err := s.Store.Nodes(c.ctx)
	if err != nil {
		return err
	}
	onServer := slices.ContainsFunc(append(nodes, store.Node{Host: ownHost}), func(n store.Node) bool { return strings.EqualFold(n.Host, link.Host) })
	if !c.principal.Operator {
		if onServer {
			return forbidden("Only the operator can link a folder on a server's host. `bot handoff` gives your session to the bot instead.")
		}
		// No host has such a name, so a runner that joins later cannot take the folder for its own.
		link.Host = c.principal.Login + "@" + link.Host
	}
	decision, err := s.Engine.Submit(c.ctx, in.task.ID, resume.Link{
		By: in.actor, Tool: link.Tool, Ref: link.Ref, WorkingDir: filepath.Clean(link.WorkingDir), Host: link.Host,
	})
	if err != nil {
		return err
	}
	result := s.resultJSON(in.board, decision)
	if _, err := s.interactiveResume(link.Tool, link.Ref); err != nil && result.Reply == "" {
		result.Reply = fmt.Sprintf("The session is linked, but it cannot be resumed: %v.", err)
	}
	return c.reply(http.StatusOK, result)
}

func (s *server) resumeCommand(c *call, in taskScope) error {
	session, _ := in.task.Session()
	if session.Ref == "" {
		return problemf(http.StatusConflict,
			"%[1]s has no agent session to resume. Start one with `bot start %[1]s`, or link your own with `bot session link %[1]s`.", in.name())
	}
	argv, err := s.interactiveResume(session.Tool, session.Ref)
	if errors.Is(err, agent.ErrOwnSessionsOnly) {
		return problemf(http.StatusConflict, "%[1]s has no command that continues a session at a terminal. Use `bot restore %[2]s`, then `bot resume %[2]s --exec`.", session.Tool, in.name())
	} else if err != nil {
		return problemf(http.StatusConflict, "The session cannot be resumed: %v. Link another with `bot session link %s`.", err, in.name())
	}
	return c.reply(http.StatusOK, wire.ResumeCommand{Argv: argv, Session: sessionJSON(session)})
}

func (s *server) interactiveResume(tool, ref string) ([]string, error) {
	known, ok := s.Config.Agent(tool)
	if !ok {
		return nil, fmt.Errorf("there is no agent %q; the server's settings have %s", tool, strings.Join(s.Config.AgentNames(), ", "))
	}
	a, err := agent.New(agent.Spec{Name: known.Name, Kind: known.Kind, Program: known.Program, Start: known.Start, Resume: known.Resume}, nil)
	if err != nil {
		return nil, err
	}
	return a.InteractiveResume(ref)
}
