package cache

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/folder"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func TestACopyKeepsModesAndWritesThroughNoLink(t *testing.T) {
	dir := t.TempDir()
	t.Cleanup(func() { _ = folder.RemoveAll(dir) })
	sh(t, dir, `mkdir -p from/mod/deep from/bin to/mod outside; echo kept >outside/victim; echo own >to/own
		echo new >from/mod/deep/a; echo new >from/hard; echo new >from/soft; echo 'echo ran' >from/bin/tool; ln -s /nowhere from/link
		chmod +x from/bin/tool; touch -t 200101010000 from/hard; chmod -R a-w from/mod to/mod
		ln -s ../outside to/bin; ln -s ../outside/victim to/soft; ln outside/victim to/hard`)
	if size, err := Copy(t.Context(), dir+"/to", dir+"/from", "."); size != 21 || err != nil {
		t.Fatal(size, err)
	}
	got := sh(t, dir, "cd to; cat own mod/deep/a hard soft ../outside/*; bin/tool; readlink link; find mod -perm -200; find hard -mtime +365 -links 1")
	if want := "own new new new kept ran /nowhere hard"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSearchFindsATextWhereverItStands(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, "mkdir a-secret; touch a-secret/file empty; echo secre >clean; ln -s x/secret link")
	for name, offset := range map[string]int{"early": 0, "across": searchChunk + 3, "late": 3 * searchChunk} {
		if err := os.WriteFile(filepath.Join(dir, name), append(make([]byte, offset), "secret"...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found, err := Search(t.Context(), dir, []string{"."}, []string{"other", "secret"})
	if want := []string{"a-secret", "across", "early", "late", "link"}; err != nil || !slices.Equal(found, want) {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestTrimKeepsWhatWasUsedLastOrIsInUse(t *testing.T) {
	home, s := t.TempDir(), Store{Dir: t.TempDir(), Limit: 250}
	caches := map[string]*Cache{}
	for i, name := range []string{"in use", "used again", "old", "new", "huge"} {
		c, _ := s.Open(name)
		size := map[bool]int{false: 100, true: 300}[name == "huge"]
		_ = os.WriteFile(filepath.Join(home, "file"), make([]byte, size), 0o600)
		if ok, err := c.Own(t.Context(), func() bool { return false }); !ok {
			t.Fatal(err)
		}
		if err := c.Fill(t.Context(), &Entry{}, home, []string{"."}, ""); err != nil {
			t.Fatal(err)
		}
		_ = os.Chtimes(filepath.Join(c.dir, entryFile), time.Time{}, time.Unix(int64(i+1), 0))
		if caches[name] = c; name != "in use" {
			c.Release()
		}
	}
	defer caches["in use"].Release()
	if err := caches["used again"].CopyHome(t.Context(), t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if err := s.Trim(); err != nil {
		t.Fatal(err)
	}
	for name, c := range caches {
		if _, err := os.Stat(c.dir); (err != nil) != (name == "old" || name == "huge") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAKeyCoversFilesFoldersAndPatterns(t *testing.T) {
	key := Key{"go.sum", "patches", "**/package.json", "sub/lock"}
	for name, want := range map[string]bool{
		"go.sum": true, "a/go.sum": false, "patches/x.diff": true, "package.json": true, "a/b/package.json": true, "sub": true, "sub/other": false,
	} {
		if key.Covers(name) != want {
			t.Errorf("Covers(%q) = %v", name, !want)
		}
	}
}
