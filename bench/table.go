package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A row is one line of the table. Without a target it only informs.
type row struct {
	measure, value, against, ratio string

	target string
	met    bool
}

// A target is a bound on a ratio. The zero value is none.
type target struct{ least, most float64 }

// compare makes the row for a value beside the same measure of something else.
func compare(measure, format string, value, other float64, otherName string, t target) row {
	ratio := value / other
	r := row{
		measure: measure, value: fmt.Sprintf(format, value),
		against: otherName + ": " + fmt.Sprintf(format, other), ratio: fmt.Sprintf("%.2f", ratio),
	}
	switch {
	case t.least > 0:
		r.target, r.met = fmt.Sprintf("at least %g", t.least), ratio >= t.least
	case t.most > 0:
		r.target, r.met = fmt.Sprintf("at most %g", t.most), ratio <= t.most
	}
	return r
}

func (r row) cells() []string {
	verdict := r.target
	if r.target != "" && r.met {
		verdict += ": met"
	} else if r.target != "" {
		verdict += ": missed"
	}
	return []string{r.measure, r.value, r.against, r.ratio, verdict}
}

func printTable(w io.Writer, rows []row, markdown bool) {
	lines := [][]string{{"Measure", "Reprise", "Against", "Ratio", "Target"}}
	for _, r := range rows {
		lines = append(lines, r.cells())
	}
	if markdown {
		for _, cells := range slices.Insert(lines, 1, []string{"---", "---", "---", "---"}) {
			fmt.Fprintf(w, "| %s |\n", strings.Join(cells[:4], " | ")) // the manual has no targets
		}
		return
	}
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	_ = aligned.Flush()
}

// median returns the middle value, or the upper of the two in the middle.
func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
