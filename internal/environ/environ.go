// Package environ reads environments in the form that [os.Environ] gives them.
package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's value, or "". As for a child process, its last entry counts.
func Get(entries []string, name string) string {
	for _, entry := range slices.Backward(entries) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
