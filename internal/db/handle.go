// Package db holds the queries that sqlc generates from store/queries.
//
// Every name that package store exports is promised for good. A new query
// needs none: internal packages reach it through [Of].
package db

// Handle carries queries. A store and its transactions embed one.
type Handle struct{ q *Queries }

// NewHandle returns a handle that yields q.
func NewHandle(q *Queries) Handle { return Handle{q} }

func (h Handle) queries() *Queries { return h.q }

// Source is a *store.Store, which only reads, or a *store.Tx.
type Source interface{ queries() *Queries }

// Of returns the queries that run on a store or in a transaction.
func Of(source Source) *Queries { return source.queries() }
