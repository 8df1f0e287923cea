package gateway

import "context"

// ReadCheck names the tool that reads why a check failed.
var ReadCheck = define(tool[namedCheck]{
	name:        "read_check",
	description: "Read the output and the log of a CI check on the latest commit of this task's pull request. An unknown name lists the checks.",
	schema: `{
		"type": "object",
		"required": ["name"],
		"properties": {"name": {"type": "string", "description": "The name of the check or commit status."}}
	}`,
	usage: "give name as a string",
	call:  func(ctx context.Context, run *Run, in namedCheck) (any, error) { return run.Reader.Check(ctx, in.Name) },
})

type namedCheck struct {
	Name string `json:"name"`
}
