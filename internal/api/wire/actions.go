package wire

// Command is a slash command without its /agent.
type Command struct {
	Verb string `json:"verb"`
	Args string `json:"args,omitempty"`
	Seen string `json:"seen,omitempty"` // a [Why]'s standing: the command counts only while that holds
}

// NewComment asks for a comment on a task.
type NewComment struct {
	Body string `json:"body"`
	As   string `json:"as,omitempty"`   // human, the default, or agent
	Key  string `json:"key,omitempty"`  // makes it safe to send again
	Seen string `json:"seen,omitempty"` // as for a [Command]; it binds only a comment with a mention or a command
}

// Result says what a request did to a task.
type Result struct {
	Outcome string `json:"outcome"` // what was decided and why, in a line
	Action  string `json:"action"`  // of the last history entry that it added; empty if the task did not change
	Reply   string `json:"reply"`   // Markdown, if there is more to say
	Task    Task   `json:"task"`
	Run     *Run   `json:"run"` // the run that it queued or changed

	Comment  *Comment  `json:"comment,omitempty"`  // the comment that it added
	Question *Question `json:"question,omitempty"` // the question that it asked or settled
}
