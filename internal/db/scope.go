package db

import "strings"

// Scope is the boards that a query may see. The zero value sees none.
type Scope struct {
	All      bool
	BoardIDs []string
}

// List is the ids as queries take them, since SQLite has no arrays.
func (s Scope) List() string { return "," + strings.Join(s.BoardIDs, ",") + "," }
