package resume

// Template is a named list of stages that a task can be taken through.
type Template struct {
	Name   string
	Stages []Stage
}

// Stage is one step of a process. Its agents take turns, each in its own session.
type Stage struct {
	Name     string   `json:"name"`
	Agents   []string `json:"agents,omitempty"` // empty: the board's agent
	Prompt   string   `json:"prompt"`
	Approval bool     `json:"approval,omitempty"` // a person must pass the stage

	// ReturnsTo makes this a review stage, which may send the work back to that
	// earlier stage up to MaxReturns times.
	ReturnsTo  string `json:"returns_to,omitempty"`
	MaxReturns int    `json:"max_returns,omitempty"`
}

// BuiltInTemplates returns the processes that every board has.
func BuiltInTemplates() []Template {
	return []Template{
		{Name: "plan-build-review", Stages: []Stage{
			{Name: "plan", Approval: true, Prompt: "Study the task and the code, and write a plan to .reprise/plan/plan.md. " +
				"Change nothing else yet. End with a summary of the plan that a maintainer can approve."},
			{Name: "build", Prompt: "Carry out the plan in .reprise/plan/, with tests. Deal with any review in .reprise/reviews/."},
			{Name: "review", ReturnsTo: "build", MaxReturns: 2, Prompt: "Review the changes on this branch against the task and " +
				"the plan, as a careful maintainer would. Do not change the code. End with a summary of the changes and your findings."},
		}},
		{Name: "brainstorm", Stages: []Stage{
			{Name: "explore", Prompt: "Find several really different ways to approach the task. Write each, with its costs " +
				"and risks, to .reprise/plan/ideas.md. Change nothing else."},
			{Name: "recommend", Prompt: "Weigh the ideas in .reprise/plan/ideas.md against the code, and write a recommendation " +
				"to .reprise/plan/plan.md. Change nothing else. End with the options and the one that you recommend."},
		}},
	}
}
