package githubsim

import "strings"

// branchRules are a repository's rulesets, as patterns of branch names.
type branchRules struct {
	noForcePushes, noDeletions []string
	unsigned                   []string
	merge                      MergeRules
	noDrafts                   bool
	listed                     []listedRule
}

// BlockForcePushes refuses, with GH013, pushes over HTTP that are no fast-forward. In the
// pattern of branch names, * also matches slashes, as ** does on GitHub.
func (r *Repo) BlockForcePushes(pattern string) {
	defer r.sim.change()()
	r.rules.noForcePushes = append(r.rules.noForcePushes, pattern)
}

// BlockDeletions is BlockForcePushes for pushes that delete a branch.
func (r *Repo) BlockDeletions(pattern string) {
	defer r.sim.change()()
	r.rules.noDeletions = append(r.rules.noDeletions, pattern)
}

// BlockUnsigned is BlockForcePushes for pushes that bring a commit without a signature.
func (r *Repo) BlockUnsigned(pattern string) {
	defer r.sim.change()()
	r.rules.unsigned = append(r.rules.unsigned, pattern)
}

// ClearRules undoes all of these, and RequireToMerge.
func (r *Repo) ClearRules() {
	defer r.sim.change()()
	r.rules = branchRules{}
}

// ruleEnv tells the pre-receive hook what to refuse.
func (r *Repo) ruleEnv() []string {
	return []string{
		"PROTECTED_BRANCHES=" + strings.Join(r.protected, " "),
		"NO_FORCE_PUSHES=" + strings.Join(r.rules.noForcePushes, " "),
		"NO_UNSIGNED=" + strings.Join(r.rules.unsigned, " "),
		"NO_DELETIONS=" + strings.Join(r.rules.noDeletions, " "),
	}
}
