package preview_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/redact"
)

const secret = "correct horse battery staple"

// previewOf previews what the second script does to the files that the first one made.
func previewOf(t *testing.T, before, after string) preview.Preview {
	t.Helper()
	repo := git.Repo{Dir: t.TempDir(), Env: git.CleanEnv(), Exec: git.Unconfined}.WithConfig("user.name", "A").WithConfig("user.email", "a@example.test")
	const commit = "\ngit add -Af; git commit -q --allow-empty -m files\n"
	cmd := exec.Command("sh", "-ec", "git init -q\n"+before+commit+after+commit)
	cmd.Dir, cmd.Env = repo.Dir, append(repo.Env, "SECRET="+secret)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	p, err := preview.Make(t.Context(), repo, "HEAD~", "HEAD", redact.New(secret).String)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryKindOfChange(t *testing.T) {
	got := previewOf(t, `seq 9 > moved; echo a > gone; echo b > link; echo c > run; printf 'x\r\n-- y\r\n' > :odd`, `
		mv moved "new näme"; rm gone link; ln -s run link; chmod +x run; printf 'x\r\ndiff --git \342\200\256z\r\n' > :odd; printf '\0' > image
		mkdir -p .reprise/plan; echo status > .reprise/status.md
		cd .reprise/plan; printf '\357\273\277# Plan\r\n' > plan.md; echo Ideas > ideas.md; printf '\0GITCRYPT' > keys.md; ln -s /nowhere out; cd ../..`)
	want := preview.Preview{
		Summary: preview.Summary{Commit: "HEAD", HasPlan: true, ChangedFiles: 6, Added: 2, Removed: 3},
		Contents: preview.Contents{
			Plans: []preview.Plan{
				{Path: ".reprise/plan/plan.md", Text: "# Plan\n"}, {Path: ".reprise/plan/ideas.md", Text: "Ideas\n"},
				{Path: ".reprise/plan/keys.md", Binary: true}, {Path: ".reprise/plan/out", Cut: true},
			},
			Files: []preview.File{
				{Path: ":odd", Status: "changed", Added: 1, Removed: 1, Patch: "@@ -1,2 +1,2 @@\n x\n--- y\n+diff --git ⟨U+202E⟩z\n"},
				{Path: "gone", Status: "deleted", Removed: 1, Patch: "@@ -1 +0,0 @@\n-a\n"},
				{Path: "image", Status: "added", Binary: true},
				{Path: "link", Status: "changed", Added: 1, Removed: 1,
					Patch: "@@ -1 +0,0 @@\n-b\nnew file mode 120000\n@@ -0,0 +1 @@\n+run\n\\ No newline at end of file\n"},
				{Path: "new näme", From: "moved", Status: "renamed"},
				{Path: "run", Status: "changed", Patch: "old mode 100644\nnew mode 100755\n"},
			},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoPartOfASecretIsShown(t *testing.T) {
	p := previewOf(t, `{ printf 'key%60s%s\n' = "$SECRET"; seq 20; } > old`, `
		echo 21 >> old; printf '%485s%s and more words\n' = "$SECRET" > "$SECRET"; mkdir -p .reprise/plan; echo "Use $SECRET" > .reprise/plan/plan.md`)
	shown := p.Plans[0].Text + p.Files[0].Path + p.Files[0].Patch + p.Files[1].Patch
	if strings.Contains(shown, "correct") || strings.Count(shown, redact.Mask) != 3 || !p.Files[0].Cut {
		t.Errorf("it shows %s", shown)
	}
}

func TestALargeChangeIsCutAndStillCounted(t *testing.T) {
	p := previewOf(t, "", `
		fill() { yes "$(printf %400s x)" | head -n $1; }
		fill 1000 > a.lock; echo small > b.go; fill 3000 > c.huge; fill 2500 > d; for n in $(seq 20); do cp d d$n; done; for n in $(seq 300); do echo e > e$n; done
		mkdir -p .reprise/plan; fill 1000 > .reprise/plan/plan.md`)
	size := len(p.Plans[0].Text)
	for _, file := range p.Files {
		size += len(file.Patch)
	}
	if size > 384<<10 || len(p.Files) != 300 || p.ChangedFiles != 324 || !p.Plans[0].Cut {
		t.Errorf("it holds %d bytes, and %d of %d files", size, len(p.Files), p.ChangedFiles)
	}
	lock, small, huge, last := p.Files[0], p.Files[1], p.Files[2], p.Files[299]
	if !lock.Cut || lock.Added != 1000 || small.Cut || !strings.Contains(small.Patch, "+small") || !huge.Binary || !last.Cut || last.Added != 1 {
		lock.Patch = ""
		t.Errorf("the files are %+v", []preview.File{lock, small, huge, last})
	}
}
