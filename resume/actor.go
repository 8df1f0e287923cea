package resume

// ActorKind tells people from programs.
type ActorKind string

// The kinds of actor.
const (
	Human  ActorKind = "human"  // type User and not acting through an App, or the holder of a user's token
	Agent  ActorKind = "agent"  // a coding agent, through the API
	Bot    ActorKind = "bot"    // any other account, or a person acting through an App
	Ghost  ActorKind = "ghost"  // a deleted or unknown account
	System ActorKind = "system" // Reprise itself
)

// Access is what someone may do on a board.
type Access int

// The levels of access, in rising order.
const (
	NoAccess Access = iota
	WriteAccess
	AdminAccess
)

// Actor is whoever caused an event or wrote a comment.
type Actor struct {
	ID    int64     `json:"id,omitempty"` // GitHub's; zero for the operator, agents and Reprise
	Login string    `json:"login,omitempty"`
	Kind  ActorKind `json:"kind,omitempty"`

	// Insider reports that the payload calls them an owner, member or
	// collaborator. It grants nothing: it only puts their permission look-up
	// ahead of strangers'.
	Insider bool `json:"insider,omitempty"`

	// Access comes from the permission API or a token, never from a payload.
	Access Access `json:"access,omitempty"`
}

func (a Actor) steers() bool { return a.Kind == Human && a.Access >= WriteAccess }

func system(detail string) Actor { return Actor{Kind: System, Login: detail} }
