// Package save makes and unpacks exact images of an agent's repositories.
//
// An image holds git's own state, the objects that this reaches and upstream lacks, and changed
// files as raw bytes. Making one interprets nothing and writes nothing, so it works in the middle
// of a rebase and on a full disk. An image is secret: it holds decrypted files.
//
// Git runs through the caller's sandbox. Files are read and written through an [os.Root], which no
// link leads out of.
package save

import (
	"path"
	"strconv"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/lfs"
)

// MaxSize bounds an image, which is compressed.
const MaxSize = 64 << 20

// Repo is the top repository of a tree, or one inside it.
type Repo struct {
	Path   string // from the top of the tree; "." for the top itself
	GitDir string // likewise
	Git    git.Repo
}

// Source is a repository to be saved. Its Git should have no filters, which might fail.
type Source struct {
	Repo
	Status git.Status

	Upstream []string // commits and tags whose history can be fetched again
	Pinned   []string // commits to keep although nothing may point at them; upstream has them for now
	Given    git.Refs // refs that are not the agent's, and are made anew
	Fetched  string   // if set, begins the names of refs that copy upstream's branches, whose commits are not saved
	Skip     []string // paths that are never saved
	Also     []string // ignored files that are

	// UpstreamLFS reports whether an LFS object can be fetched again.
	UpstreamLFS func(oid string) bool
}

// Part is what an image says of one repository.
type Part struct {
	N      int    `json:"n"`
	Path   string `json:"path"`
	Format string `json:"format"` // of its object ids
	Head   string `json:"head"`   // empty on a branch that has no commit yet

	// Upstream has to supply these before the part is unpacked. It can do without Wants and LFS.
	Needs []string      `json:"needs,omitempty"`
	Wants []string      `json:"wants,omitempty"`
	LFS   []lfs.Pointer `json:"lfs,omitempty"`

	Refs     git.Refs      `json:"refs"`
	Settings []git.Setting `json:"settings,omitempty"`
}

// manifest is the image's table of contents. An image is a zip archive of it and of these, where N counts the parts:
//
//	N/pack      the objects
//	N/git/…     files of the git folder; the index only if it says more than HEAD
//	N/files/…   working files
//	N/deleted   paths that are gone, each ended by a NUL
//	patch       see [Draft.Finish]
type manifest struct {
	Parts   []Part   `json:"parts"`
	LeftOut []string `json:"left_out,omitempty"` // paths, from the top
}

const (
	manifestEntry = "manifest.json"
	patchEntry    = "patch"
)

func (p Part) entry(names ...string) string { return path.Join(strconv.Itoa(p.N), path.Join(names...)) }

// gitState names what is saved of a git folder, beside refs and objects. The rest stays out:
// filters keep their keys there.
var gitState = []string{
	"HEAD", "ORIG_HEAD", "index", "sharedindex.*", "shallow", "info/exclude", "info/sparse-checkout",
	"logs/HEAD", "logs/refs/heads", "logs/refs/stash",
	"MERGE_*", "AUTO_MERGE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "BISECT_*",
	"rebase-merge", "rebase-apply", "sequencer", "rr-cache",
}

// savedSettings matches the settings that describe the work, and name no program.
const savedSettings = `^(branch\..*\.(remote|merge)|remote\..*\.(url|fetch)|submodule\..*\.(url|active)|core\.sparsecheckout.*|index\.sparse|rerere\..*)$`
