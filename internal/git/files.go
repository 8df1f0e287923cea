package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// Files reads many files of one commit through a single git process, and as [Repo.Browse] does. It follows
// links that stay within the repository. Call its methods one at a time.
type Files struct {
	repo     Repo
	commit   string
	start    func() error
	requests *os.File
	replies  *bufio.Reader
	close    func()
}

// Child is an entry of a folder.
type Child struct {
	Name       string
	Executable bool
}

// OpenFiles starts reading a commit. Close ends that.
func (r Repo) OpenFiles(ctx context.Context, commit string) *Files {
	f := &Files{repo: r, commit: commit, close: func() {}}
	f.start = sync.OnceValue(func() error {
		input, requests, err := os.Pipe()
		if err != nil {
			return err
		}
		replies, output := io.Pipe()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer input.Close()
			output.CloseWithError(r.Stream(ctx, input, output, "cat-file", "--follow-symlinks", "--batch=%(objecttype) %(objectsize)"))
		}()
		f.requests, f.replies, f.close = requests, bufio.NewReader(replies), func() {
			requests.Close()
			replies.Close()
			<-ended
		}
		return nil
	})
	return f
}

// Close ends the git process.
func (f *Files) Close() { f.close() }

// Read returns a file. It fails with fs.ErrNotExist, also for a folder, or with ErrTooLarge.
func (f *Files) Read(name string, limit int) ([]byte, error) { return f.object(name, "blob", limit) }

// List returns what a folder holds. It fails with fs.ErrNotExist, also for a file.
func (f *Files) List(dir string) (children []Child, err error) {
	tree, err := f.object(dir, "tree", maxOutput)
	for len(tree) > 0 {
		entry, rest, _ := bytes.Cut(tree, []byte{0})
		mode, name, _ := strings.Cut(string(entry), " ")
		children = append(children, Child{Name: name, Executable: mode == "100755"})
		tree = rest[min(len(rest), len(f.commit)/2):] // past the raw id
	}
	return children, err
}

// Named lists the files in any folder that have one of these names.
func (f *Files) Named(ctx context.Context, names ...string) ([]string, error) {
	empty, err := f.repo.last("the empty tree of "+ObjectFormat(f.commit), func() (string, error) { return f.repo.ID(ctx, "", "hash-object", "-t", "tree", "--stdin") })
	if err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "-r", "-z", "--name-only", empty, f.commit, "--"}
	for _, name := range names {
		args = append(args, ":(glob)**/"+name)
	}
	return f.repo.WithEnv("GIT_LITERAL_PATHSPECS=0").Browse(ctx, args...)
}

func (f *Files) object(name, kind string, limit int) ([]byte, error) {
	if name = path.Clean(name); !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\x00\r\n") {
		return nil, fs.ErrNotExist
	}
	answer, err := f.repo.last(fmt.Sprint(f.commit, ":", name, "\x00", kind, limit), func() (string, error) { return f.ask(name, kind, limit) })
	switch {
	case err != nil:
		return nil, err
	case answer == "":
		return nil, fs.ErrNotExist
	}
	return []byte(answer[:len(answer)-1]), nil
}

// ask returns the object with the newline that follows it, or "" if there is none of that kind.
func (f *Files) ask(name, kind string, limit int) (string, error) {
	if err := f.start(); err != nil {
		return "", err
	}
	_, sendErr := fmt.Fprintf(f.requests, "%s:%s\n", f.commit, name)
	header, err := f.replies.ReadString('\n')
	if err := cmp.Or(err, sendErr); err != nil {
		return "", err
	}
	// A link that leads nowhere, or out of the repository, is a kind of its own.
	found, digits, _ := strings.Cut(strings.TrimSuffix(header, "\n"), " ")
	size, err := strconv.Atoi(digits)
	if err != nil {
		return "", nil //nolint:nilerr // it says "missing", and no content follows
	}
	if found != kind || size > limit {
		_, err := f.replies.Discard(size + 1)
		if found == kind {
			return "", cmp.Or(err, ErrTooLarge)
		}
		return "", err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(f.replies, content)
	return string(content), err
}
