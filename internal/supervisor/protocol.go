package supervisor

import (
	"context"
	"fmt"
	"time"
)

// superviseFlag is the supervisor's only argument. A binary that does not call
// Main rejects it as an unknown flag, where a test binary would otherwise run its tests again.
const superviseFlag = "--reprise-supervisor"

// The supervisor's pipes. The order travels on one so that no secret shows in a process list.
const (
	ordersFD  = 3
	reportsFD = 4
)

// An order tells the supervisor what to run.
type order struct {
	Argv, Env    []string
	Dir, Path    string
	Lease, Grace time.Duration
	Mark         uint64
}

// A report is the supervisor's only answer, sent once the tree is gone.
type report struct {
	Ending   ending
	ExitCode int
	Detail   string
}

type ending int

const (
	exited ending = iota
	cancelled
	leaseExpired
	signalled
	noProgram
	noDir
	notStarted
)

func (r report) err(ctx context.Context) error {
	switch r.Ending {
	case exited:
		return nil
	case cancelled:
		return context.Cause(ctx)
	case leaseExpired:
		return ErrLeaseExpired
	case signalled:
		return ErrInterrupted
	case noProgram:
		return fmt.Errorf("%w %s", ErrNoProgram, r.Detail)
	case noDir:
		return fmt.Errorf("%w %s", ErrNoDir, r.Detail)
	default:
		return fmt.Errorf("starting %s", r.Detail)
	}
}
