package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Mask covers a path in the working folder, if it exists: a folder appears
// empty and forgets what is written to it, and a file holds Content. The folder
// on disk is not changed, but git run inside the sandbox sees the difference.
type Mask struct {
	Path    string // relative to the working folder
	Content string
}

// ErrMaskLink refuses a mask on a symbolic link: a mount would land wherever the link points.
var ErrMaskLink = errors.New("it is, or is inside, a symbolic link; replace the link with a real file or folder")

type foundMask struct {
	Mask
	mode fs.FileMode // of the path, or of the first link on the way to it
}

// findMasks leaves out absent paths, whose mount points would stay behind in the tree.
func findMasks(dir string, masks []Mask) ([]foundMask, error) {
	var found []foundMask
	for _, m := range masks {
		if !filepath.IsLocal(m.Path) || filepath.Clean(m.Path) == "." {
			return nil, fmt.Errorf("masking %q: it is not inside the working folder", m.Path)
		}
		mode, err := modeWithoutFollowing(dir, filepath.Clean(m.Path))
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("masking %q: %w", m.Path, err)
		}
		found = append(found, foundMask{m, mode})
	}
	return found, nil
}

func modeWithoutFollowing(dir, path string) (mode fs.FileMode, err error) {
	for name := range strings.SplitSeq(path, "/") {
		dir = filepath.Join(dir, name)
		info, err := os.Lstat(dir)
		if err != nil {
			return 0, err
		}
		if mode = info.Mode().Type(); mode == fs.ModeSymlink {
			break
		}
	}
	return mode, nil
}

func (c *Confined) mask(v *view, dir string, m foundMask) (err error) {
	path := filepath.Join(dir, m.Path)
	switch m.mode {
	case fs.ModeSymlink:
		return fmt.Errorf("masking %q: %w", m.Path, ErrMaskLink)
	case fs.ModeDir:
		v.mounts[path] = mount{access: scratch}
		return nil
	}
	if c.scratch == "" {
		if c.scratch, err = os.MkdirTemp("", "reprise-masks-"); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(c.scratch, "")
	if err != nil {
		return err
	}
	v.mounts[path] = mount{access: readOnly, source: file.Name()}
	_, err = file.WriteString(m.Content)
	return errors.Join(err, file.Close())
}
