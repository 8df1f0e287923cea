package github

import (
	"context"
	"errors"
	"sync/atomic"
)

// ErrAllowanceSpent is the error of a request that an [Allowance] has no room for.
var ErrAllowanceSpent = errors.New("no more requests to GitHub are allowed for this")

// Allowance bounds the requests of one user of an installation's quota. It is safe for concurrent use.
type Allowance struct{ left atomic.Int64 }

// NewAllowance allows this many requests.
func NewAllowance(requests int) *Allowance {
	a := &Allowance{}
	a.left.Store(int64(requests))
	return a
}

type allowanceKey struct{}

// Bind returns a context whose every request as an installation counts against the allowance.
func (a *Allowance) Bind(ctx context.Context) context.Context {
	return context.WithValue(ctx, allowanceKey{}, a)
}

func spendAllowance(ctx context.Context) error {
	if a, bound := ctx.Value(allowanceKey{}).(*Allowance); bound && a.left.Add(-1) < 0 {
		return ErrAllowanceSpent
	}
	return nil
}
