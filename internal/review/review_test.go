package review

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/resume"
)

func patches(_ context.Context, path string) (string, error) {
	return map[string]string{
		"a.go":    "@@ -1,3 +1,4 @@\n a\n+@@ -1 +90 @@\n b\n c\n@@ -20 +21 @@ func f() {\n-x\n+y\n",
		"gone.go": "@@ -1 +0,0 @@\n-x\n",
	}[path], nil
}

func TestOnlyLinesOfOneHunkTakeAComment(t *testing.T) {
	for c, outside := range map[resume.LineComment]bool{
		{Path: "a.go", Line: 4}: false, {Path: " ./a.go", Line: 21, StartLine: 21}: false, {Path: "a.go", StartLine: 1, Line: 3}: false,
		{Path: "a.go", Line: 5}: true, {Path: "a.go", Line: 90}: true, {Path: "a.go", StartLine: 4, Line: 21}: true,
		{Path: "gone.go", Line: 1}: true, {Path: "b.go", Line: 1}: true,
	} {
		c.Body = "Why?"
		f, err := Check(t.Context(), resume.Findings{Comments: []resume.LineComment{c}}, patches)
		if err != nil || f.Comments[0].Outside != outside || strings.Contains(Receipt(f), c.Place()) != outside {
			t.Errorf("%s: got %+v, %v", c.Place(), f, err)
		}
	}
}

func TestAFaultyReviewIsRefusedWithItsCause(t *testing.T) {
	one := func(c resume.LineComment) resume.Findings { return resume.Findings{Comments: []resume.LineComment{c}} }
	for cause, f := range map[string]resume.Findings{
		"empty":       {Body: "\ufeff \r\n"},
		"characters":  {Body: strings.Repeat("é", maxLength+1)},
		"50 comments": {Comments: slices.Repeat([]resume.LineComment{{Path: "a.go", Line: 1, Body: "x"}}, maxComments+1)},
		"no body":     one(resume.LineComment{Path: "a.go", Line: 1}),
		"a path":      one(resume.LineComment{Path: "/work/a.go", Line: 1, Body: "x"}),
		"a line":      one(resume.LineComment{Path: "a.go", Body: "x"}),
		"start_line":  one(resume.LineComment{Path: "a.go", Line: 1, StartLine: 2, Body: "x"}),
	} {
		if _, err := Check(t.Context(), f, patches); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}
