package wire

// Revision names one state of a task's saved work. A field is empty while nothing is saved.
type Revision struct {
	Commit     string `json:"commit"`     // of the checkpoint
	Transcript string `json:"transcript"` // differs for each save
}

// Saved is what the server keeps of a task, less the data itself.
type Saved struct {
	Revision Revision `json:"revision"`
	Session  *Session `json:"agent_session"`
	Agent    *Agent   `json:"agent"` // null if the server's settings lack the session's agent

	Base       string `json:"base,omitempty"`       // the branch that the work is for; empty: the default one
	Unapproved string `json:"unapproved,omitempty"` // a fork's commit that the work builds on, until it is approved
}

// Agent is enough of an agent's settings to continue its session on another machine.
type Agent struct {
	Kind   string   `json:"kind"`             // a built-in agent's name, acp, or empty
	Resume []string `json:"resume,omitempty"` // a custom or ACP agent's command
	State  []string `json:"state,omitempty"`  // an ACP agent's settings of these names
	Hide   []string `json:"hide,omitempty"`
}

// Transcript is a saved session.
type Transcript struct {
	Ref     string `json:"ref"`
	Version string `json:"version"`
	Data    []byte `json:"data"`
}

// Checkpoint is a task's working tree, as people get and send it.
type Checkpoint struct {
	Head   string `json:"head"`
	Commit string `json:"commit"`
	Bundle []byte `json:"bundle,omitempty"`
}

// Work is what a person's machine sends to be saved.
type Work struct {
	Transcript []byte      `json:"transcript,omitempty"`
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
}

// Receipt is a task once work has been saved on it.
type Receipt struct {
	Task     Task     `json:"task"`
	Revision Revision `json:"revision"`
	Reply    string   `json:"reply,omitempty"`   // Markdown, if there is more to say
	NoPush   bool     `json:"no_push,omitempty"` // the checkpoint must stay off the task's branch
}

// HandoffTask asks for a task to hand a session to: a local one, or an issue.
type HandoffTask struct {
	Title string `json:"title"`
	Tool  string `json:"tool"`
}

// Handoff gives a session and its working tree to the bot.
type Handoff struct {
	Tool     string   `json:"tool"`
	Ref      string   `json:"ref"`
	Replaces Revision `json:"replaces"` // must be what is saved now, so that nothing newer is overwritten
	Work
}

// TakeOver asks to run a task's session at one's own terminal.
type TakeOver struct {
	Host string `json:"host"`
}

// Lease is a run that its caller is to execute, renew and end.
type Lease struct {
	Run     Run       `json:"run"`
	Seconds float64   `json:"seconds"` // how long it lasts without a renewal
	Prompt  string    `json:"prompt"`
	LeftOut int       `json:"left_out"` // strangers' comments that the prompt lacks
	News    []Comment `json:"news"`     // what the session has not seen, for a person to read
	Saved
}

// Ending is how a run at a terminal ended, and what it leaves.
type Ending struct {
	Failure string   `json:"failure,omitempty"` // the reason; empty after a success
	Summary string   `json:"summary,omitempty"`
	Read    bool     `json:"read,omitempty"` // the session holds the lease's prompt
	LeftOut int      `json:"left_out,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Work
}
