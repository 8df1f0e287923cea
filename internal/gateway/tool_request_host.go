package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/resume"
)

// RequestHost names the tool with which an agent asks for a host that the allowlist lacks.
var RequestHost = define(tool[hostRequest]{
	name: "request_host",
	description: "Ask the repository's admins to let you connect to a host. The network is limited to a list of hosts, and the proxy answers 403 for any other. " +
		"Ask only if the task cannot be done without it. After calling this, end your turn: you will be resumed with the answer.",
	schema: `{
		"type": "object",
		"required": ["host", "reason"],
		"properties": {
			"host": {"type": "string", "description": "One host, such as registry.npmjs.org, or host:port."},
			"reason": {"type": "string", "description": "What you need from it, in a sentence or two."}
		}
	}`,
	usage: "give host and reason as strings",
	call:  requestHost,
})

type hostRequest struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

func requestHost(ctx context.Context, run *Run, asked hostRequest) (any, error) {
	if address, err := url.Parse(strings.TrimSpace(asked.Host)); err == nil && address.Host != "" {
		asked.Host = address.Host
	}
	host, err := network.ParseHost(asked.Host)
	switch host = host.Entry(); {
	case err != nil || host.IsPattern() || run.Mask(asked.Host) != asked.Host:
		return nil, errors.New("give one host, such as registry.npmjs.org, or host:port")
	case host.IsLocal():
		return nil, fmt.Errorf("%s: %w, in the server's settings", host, network.ErrPrivate)
	case strings.TrimSpace(asked.Reason) == "":
		return nil, errors.New("give the reason, which the admins decide by")
	}
	if allowed, err := run.AllowsHost(ctx, host); err == nil && allowed {
		return host.String() + " is allowed already. Connect through the proxy in HTTPS_PROXY. If that still answers 403, " +
			"the host has a private address, which only the server's operator can allow.", nil
	}
	return pause(ctx, run, resume.Ask{Lease: run.Lease, Host: host.String(), Text: run.Mask(asked.Reason)})
}
