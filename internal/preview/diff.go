package preview

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// Limits on a diff. Each file has its own, so that a lock file crowds out no other.
const (
	maxFiles     = 300
	maxDiffBytes = 256 << 10
	maxFileBytes = 32 << 10
	maxLineBytes = 500
	maxReadBytes = 16 << 20 // of git's output
)

// File is the change to one path.
type File struct {
	Path    string `json:"path"`
	From    string `json:"from"`   // its earlier path, if it was renamed
	Status  string `json:"status"` // added, deleted, renamed or changed
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary"` // or encrypted, or larger than git.MaxFileSize
	Patch   string `json:"patch"`  // the hunks of a unified diff, after any change of mode
	Cut     bool   `json:"cut"`    // Patch is not whole
}

// diff lists every changed file. Only the first maxFiles are ready to show.
func (r reader) diff(ctx context.Context, base, commit string) ([]File, error) {
	repo := r.repo.WithEnv("GIT_LITERAL_PATHSPECS=0").WithConfig("core.bigFileThreshold", strconv.Itoa(git.MaxFileSize))
	command := func(format ...string) []string {
		return slices.Concat([]string{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none", "--no-textconv", "--no-ext-diff"},
			format, []string{base, commit, "--", ":!" + checkpoint.StateDir})
	}
	listing, err := repo.List(ctx, command("-z", "--raw", "--numstat")...)
	if err != nil || len(listing) == 0 {
		return nil, err
	}
	var output bytes.Buffer
	err = repo.Stream(ctx, nil, git.Limit(&output, maxReadBytes), command("--patch")...)
	patches := splitPatches(output.String())
	if errors.Is(err, git.ErrTooLarge) {
		patches = patches[:len(patches)-1] // it may end in half a secret
	} else if err != nil {
		return nil, err
	}

	files, room := readListing(listing), maxDiffBytes
	for i := range files[:min(len(files), maxFiles)] {
		file := &files[i]
		file.Path, file.From, file.Cut = r.path(file.Path), r.path(file.From), !file.Binary
		if i < len(patches) {
			file.Patch, file.Cut = r.hunks(patches[i], min(room, maxFileBytes))
			room -= len(file.Patch)
		}
	}
	return files, nil
}

// readListing reads a raw entry for each file, and then each one's counts. A
// renamed file has two paths after either; any other has its path inside its counts.
func readListing(fields []string) (files []File) {
	for ; strings.HasPrefix(fields[0], ":"); fields = fields[2:] {
		file := File{Path: fields[1], Status: "changed"}
		switch fields[0][strings.LastIndexByte(fields[0], ' ')+1] {
		case 'A':
			file.Status = "added"
		case 'D':
			file.Status = "deleted"
		case 'R':
			file.Status, file.From, file.Path, fields = "renamed", fields[1], fields[2], fields[1:]
		}
		files = append(files, file)
	}
	for i := range files {
		file, counts := &files[i], strings.SplitN(fields[0], "\t", 3)
		file.Binary = counts[0] == "-"
		file.Added, _ = strconv.Atoi(counts[0])
		file.Removed, _ = strconv.Atoi(counts[1])
		if fields = fields[1:]; file.From != "" {
			fields = fields[2:]
		}
	}
	return files
}

// splitPatches parts git's output by file. One that became a link has the same heading twice.
func splitPatches(output string) (patches []string) {
	start, end, heading := 0, 0, ""
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "diff --git ") && line != heading {
			if heading = line; end > 0 {
				patches, start = append(patches, output[start:end]), end
			}
		}
		end += len(line)
	}
	return append(patches, output[start:])
}

// hunks returns as much of one file's patch as fits in room, without the headings that File repeats.
func (r reader) hunks(patch string, room int) (text string, cut bool) {
	var out strings.Builder
	inHeading := true
	for line := range strings.Lines(patch) {
		inHeading = inHeading || strings.HasPrefix(line, "diff --git ")
		if strings.HasPrefix(line, "@@ ") {
			// Git ends it with the start of some line, which may be half a secret.
			lines, _, _ := strings.Cut(line, " @@")
			line, inHeading = lines+" @@", false
		}
		if inHeading && !showsMode(line) {
			continue
		}
		line, shortened := r.line(line, maxLineBytes)
		if out.Len()+len(line) >= room {
			return out.String(), true
		}
		out.WriteString(line + "\n")
		cut = cut || shortened
	}
	return out.String(), cut
}

// showsMode reports whether a heading says that a file is, or was, a program or a link.
func showsMode(heading string) bool {
	return strings.HasPrefix(heading, "old mode ") || strings.HasPrefix(heading, "new mode ") ||
		strings.HasPrefix(heading, "new file mode ") && heading != "new file mode 100644\n"
}
