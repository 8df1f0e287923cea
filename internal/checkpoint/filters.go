package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// FilterError means that files would leave without having passed their filter.
type FilterError struct {
	Filter   string
	Paths    []string
	NoDriver bool // otherwise it has one, and the files were committed without it
}

func (e *FilterError) Error() string {
	why := "they were committed without it, and have to be committed again in every unpushed commit"
	if e.NoDriver && e.Filter == "lfs" {
		why = "git-lfs is not installed"
	} else if e.NoDriver {
		why = "it is not set up in this working tree"
	}
	return fmt.Sprintf("%s must pass through the repository's %q filter, but %s", folder.Names(e.Paths), e.Filter, why)
}

// Filters are the drivers that a repository's settings give its filters, by name.
type Filters struct {
	keys   []string
	cleans map[string]bool
}

// ReadFilters reads them from the settings.
func ReadFilters(ctx context.Context, repo git.Repo) (Filters, error) {
	settings, err := repo.Settings(ctx, `^filter\.`)
	f := Filters{cleans: map[string]bool{}}
	last := map[string]string{}
	for _, s := range settings {
		f.keys, last[s.Key] = append(f.keys, s.Key), s.Value
	}
	for key, value := range last {
		for _, suffix := range []string{".clean", ".process"} {
			if name, ok := strings.CutSuffix(strings.TrimPrefix(key, "filter."), suffix); ok && value != "" {
				f.cleans[name] = true
			}
		}
	}
	return f, err
}

// Has reports whether the filter has a driver.
func (f Filters) Has(name string) bool { return f.cleans[name] }

// Off returns repo with no filter at all.
func (f Filters) Off(repo git.Repo) git.Repo {
	for _, key := range git.Distinct(f.keys...) {
		repo = repo.WithConfig(key, "") // no program, and for "required", false
	}
	return repo
}

// Required returns repo, in which a filter that fails is an error. Git would
// otherwise store the file as it is. It suits only commands that check nothing out.
func (f Filters) Required(repo git.Repo) git.Repo {
	for name := range f.cleans {
		repo = repo.WithConfig("filter."+name+".required", "true")
	}
	return repo
}

// unfiltered prints the path of each blob that $FILTER did not make. It made one that checking out
// changes and adding brings back, or that adding leaves as it is. A filter with a salt brings nothing
// back, so there the change is enough; elsewhere it is not, since git-crypt checks a short raw file
// out as empty. Git also converts line ends, hence the comparisons with no filter.
const unfiltered = `
plain() { git -c "filter.$FILTER.clean=" -c "filter.$FILTER.smudge=" -c "filter.$FILTER.process=" -c "filter.$FILTER.required=false" "$@"; }
again() { git cat-file --filters --path="$path" "$id" | git hash-object --stdin --path="$path"; }
while [ $# -gt 0 ]; do
	id=$1 path=$2
	shift 2
	out=$({ { git cat-file --filters --path="$path" "$id" 2>/dev/null || echo failed >&3; } | git hash-object --stdin; } 3>&1)
	case $out in *failed* | "$id") ;; *)
		if [ "$out" != "$(plain cat-file --filters --path="$path" "$id" | git hash-object --stdin)" ]; then
			back=$(again)
			[ "$back" != "$id" ] || continue
			salted=$(again)
			[ "$back" = "$salted" ] || continue
		fi
	esac
	added=$(git cat-file blob "$id" | git hash-object --stdin --path="$path")
	[ "$added" = "$id" ] || [ "$added" = "$(git cat-file blob "$id" | plain hash-object --stdin --path="$path")" ] || printf '%s\0' "$path"
done`

// Check returns the changes that have a filter, by its name. It fails with a
// FilterError unless all have passed through it.
func (f Filters) Check(ctx context.Context, repo git.Repo, changes []git.Change) (map[string][]git.Entry, error) {
	changed := make([]git.Entry, len(changes))
	for i, c := range changes {
		changed[i] = c.Entry
	}
	filtered, err := ByFilter(ctx, repo, changed)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(filtered)) {
		var paths, pairs []string
		for _, e := range filtered[name] {
			paths, pairs = append(paths, e.Path), append(pairs, e.ID, e.Path)
		}
		if f.cleans[name] {
			// LFS would otherwise download what it lacks, only for it to be compared.
			script := f.Required(repo).WithEnv("GIT_LFS_SKIP_SMUDGE=1", "FILTER="+name)
			if paths, err = script.Shell(ctx, unfiltered, pairs); err != nil {
				return nil, err
			}
		}
		if len(paths) > 0 {
			return nil, &FilterError{Filter: name, Paths: git.Distinct(paths...), NoDriver: !f.cleans[name]}
		}
	}
	return filtered, nil
}

// ByFilter returns the files that the working tree's attributes give a filter, by its name.
func ByFilter(ctx context.Context, repo git.Repo, entries []git.Entry) (map[string][]git.Entry, error) {
	var files []git.Entry
	var paths []string
	for _, e := range entries {
		if e.IsFile() {
			files, paths = append(files, e), append(paths, e.Path)
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	out, err := repo.Feed(ctx, git.Terminated(paths), "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return nil, err
	}
	answers := strings.Split(out, "\x00") // the path, "filter" and its value
	if len(answers) != 3*len(files)+1 {
		return nil, fmt.Errorf("git check-attr: %d fields for %d paths", len(answers)-1, len(files))
	}
	filtered := map[string][]git.Entry{}
	for i, file := range files {
		if name := answers[3*i+2]; !slices.Contains([]string{"", "unspecified", "unset", "set"}, name) {
			filtered[name] = append(filtered[name], file)
		}
	}
	return filtered, nil
}
