package db

import "context"

type urgentKey struct{}

// Urgent marks a context so that a store's Update under it does not wait in
// line. It is for lease renewals, which end healthy runs by being late. The
// transaction may be shared with other urgent ones, and its function may run twice.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// IsUrgent reports whether ctx comes from [Urgent].
func IsUrgent(ctx context.Context) bool { return ctx.Value(urgentKey{}) != nil }
