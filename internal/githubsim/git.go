package githubsim

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Files maps paths to contents.
type Files map[string]string

// Dir returns the bare repository, for a test to inspect with git.
func (r *Repo) Dir() string { return filepath.Join(r.sim.dir, fmt.Sprintf("%d.git", r.ID)) }

// gitEnv keeps the user's own git settings out.
func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=GitHub", "GIT_AUTHOR_EMAIL=noreply@example.com",
		"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@example.com",
	}
}

func (r *Repo) git(stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"--git-dir", r.Dir(), "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stderr = gitEnv(), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("running git %s: %w: %s", args[0], err, cmp.Or(stderr.String(), string(out)))
	}
	return string(out), nil
}

func (r *Repo) initGit() error {
	_, err := r.git("", "init", "--bare", "--template=", "--initial-branch="+DefaultBranch)
	return err
}

// gitWord returns the one word that a command prints.
func (r *Repo) gitWord(args ...string) (string, error) {
	out, err := r.git("", args...)
	return strings.TrimSpace(out), err
}

// Push commits files to a branch and returns the commit. A new branch starts from the default one.
func (r *Repo) Push(by *User, branch, message string, files Files) (sha string, err error) {
	defer r.sim.change()()
	if sha, err = r.commit(by, branch, message, files); err != nil {
		return "", err
	}
	return sha, r.pushed(by)
}

func (r *Repo) commit(by *User, branch, message string, files Files) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\nmark :1\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n",
		branch, by.Login, r.sim.stamp().Unix(), len(message), message)
	if parent := cmp.Or(r.BranchSHA(branch), r.BranchSHA(DefaultBranch)); parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for path, content := range files {
		mode := "100644"
		if strings.HasPrefix(content, "#!") {
			mode = "100755"
		}
		fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", mode, path, len(content), content)
	}
	sha, err := r.git(script.String()+"\nget-mark :1\n", "fast-import", "--quiet")
	return strings.TrimSpace(sha), err
}

func (r *Repo) merge(branch, head, message string) (string, error) {
	base := r.BranchSHA(branch)
	tree, err := r.gitWord("merge-tree", "--write-tree", base, head)
	if err != nil {
		return "", err
	}
	sha, err := r.gitWord("commit-tree", "-p", base, "-p", head, "-m", message, tree)
	if err != nil {
		return "", err
	}
	_, err = r.git("", "update-ref", "refs/heads/"+branch, sha, base)
	return sha, err
}

// BranchSHA returns a branch's commit, or "" if there is no such branch.
func (r *Repo) BranchSHA(branch string) string {
	sha, _ := r.gitWord("rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return sha
}

// Branches returns the branches' names, sorted.
func (r *Repo) Branches() ([]string, error) {
	out, err := r.git("", "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	return strings.Fields(out), err
}

// File returns a file's content at a branch or commit.
func (r *Repo) File(ref, path string) (content string, found bool) {
	content, err := r.git("", "cat-file", "blob", ref+":"+path)
	return content, err == nil
}

// Protect makes the branch refuse the App's pushes.
func (r *Repo) Protect(branch string) {
	defer r.sim.change()()
	r.protected = append(r.protected, branch)
}

// Unprotect undoes Protect.
func (r *Repo) Unprotect(branch string) {
	defer r.sim.change()()
	r.protected = filter(r.protected, func(other string) bool { return other != branch })
}
