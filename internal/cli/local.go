package cli

import "context"

func (e *env) connectLocally(context.Context) error {
	return wrongCallf("name a server with --server or REPRISE_SERVER")
}
