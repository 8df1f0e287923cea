package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/environ"
)

// searchPath returns the absolute entries of the command's PATH, or of ours when it has none.
func searchPath(env []string) []string {
	entries := filepath.SplitList(cmp.Or(environ.Get(env, "PATH"), os.Getenv("PATH")))
	return slices.DeleteFunc(entries, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func findProgram(name, workDir string, path []string) (string, error) {
	if filepath.IsAbs(name) {
		path = []string{"/"}
	} else if strings.Contains(name, "/") {
		path = []string{workDir}
	}
	for _, dir := range path {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// offerToolchains shows the programs' own folders, the folders on PATH, and the
// installations that they and the links in them belong to.
func (v *view) offerToolchains(programs, path []string) {
	for _, program := range programs {
		if r, ok := v.offer(program); ok {
			v.offerUnlessHome(filepath.Dir(r.real))
			v.offerInstallation(filepath.Dir(r.real))
		}
	}
	for _, entry := range path {
		dir, ok := v.offer(entry)
		if !ok || dir.real == "/usr/bin" || dir.real == "/usr/sbin" { // large, and the distribution's own
			continue
		}
		v.offerInstallation(dir.real)
		files, _ := os.ReadDir(dir.real)
		for _, file := range files {
			if file.Type() != fs.ModeSymlink {
				continue
			}
			link := filepath.Join(dir.real, file.Name())
			if _, err := exec.LookPath(link); err != nil {
				continue // not a program
			}
			if r, ok := v.offer(link); ok {
				v.offerInstallation(filepath.Dir(r.real))
			}
		}
	}
}

// offerInstallation shows what the programs in dir need beside them.
func (v *view) offerInstallation(dir string) {
	if project, _, ok := strings.Cut(dir+"/", "/node_modules/"); ok {
		v.offer(project + "/node_modules")
		return
	}
	if !slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(dir)) {
		return
	}
	prefix := filepath.Dir(dir)
	if filepath.Base(prefix) == ".local" { // its share and state folders hold credentials
		v.offer(filepath.Join(prefix, "lib"))
		return
	}
	// These tell a Node, Go, Python or version manager's root from a folder such
	// as ~/.cargo, whose programs stand alone and which holds credentials.
	for _, sign := range []string{"lib", "libexec", "installs"} {
		if _, err := os.Stat(filepath.Join(prefix, sign)); err == nil {
			v.offerUnlessHome(prefix)
			return
		}
	}
}

// offerUnlessHome keeps ~/bin or ~/agent.sh from opening the whole home folder.
func (v *view) offerUnlessHome(dir string) {
	if home, err := resolve(os.Getenv("HOME")); err != nil || !within(home.real, dir) {
		v.offer(dir)
	}
}
