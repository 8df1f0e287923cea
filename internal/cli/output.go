package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// steersTerminal reports whether r could move the cursor, start an escape
// sequence or reorder a line.
func steersTerminal(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// inert spells out whatever would steer a terminal. Everything that a command
// prints passes through it, and it leaves JSON meaning the same.
func inert(text string) string {
	var safe strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if steersTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// printf writes a line to standard output.
func (e *env) printf(format string, args ...any) error {
	_, err := fmt.Fprintln(e.stdout, inert(fmt.Sprintf(format, args...)))
	return err
}

// notef writes a line to standard error.
func (e *env) notef(format string, args ...any) {
	fmt.Fprintln(e.stderr, inert(fmt.Sprintf(format, args...)))
}

// withJSON gives a command the --json flag that [env.print] obeys.
func (e *env) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&e.json, "json", false, "print JSON")
	return cmd
}

// print writes value as JSON if --json asks for it, and otherwise what describe lays out.
func (e *env) print(value any, describe func(*sheet)) error {
	var text bytes.Buffer
	if e.json {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(value); err != nil {
			return err
		}
	} else {
		s := sheet{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
		describe(&s)
		if err := s.columns.Flush(); err != nil || text.Len() == 0 {
			return err
		}
	}
	return e.printf("%s", strings.TrimRight(text.String(), "\n"))
}

// sheet lays out text for a person.
type sheet struct{ columns *tabwriter.Writer }

// row adds cells, each kept to one line, and aligns them with the neighbouring rows.
func (s *sheet) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = oneLine(cell)
	}
	fmt.Fprintln(s.columns, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// field adds a named value, unless it is empty.
func (s *sheet) field(name, value string) {
	if value != "" {
		s.row(name+":", value)
	}
}

// heading starts a list, unless it is empty.
func (s *sheet) heading(title string, items int) {
	if items > 0 {
		fmt.Fprintf(s.columns, "\n%s\n", title)
	}
}

// block adds someone's text, indented so that it cannot pass for our own lines.
func (s *sheet) block(text string) {
	for line := range strings.Lines(inert(strings.TrimSpace(text))) {
		fmt.Fprintln(s.columns, strings.TrimRight("    "+strings.ReplaceAll(line, "\t", "    "), " \n"))
	}
}

// lines adds the server's own text.
func (s *sheet) lines(text string) { fmt.Fprintln(s.columns, inert(text)) }

func oneLine(text string) string { return inert(strings.Join(strings.Fields(text), " ")) }

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

func usageText(u wire.Usage) string {
	if u == (wire.Usage{}) {
		return ""
	}
	if u.CostUSD == 0 {
		return fmt.Sprintf("%d tokens, with no price", u.InputTokens+u.OutputTokens)
	}
	return fmt.Sprintf("%d tokens, %s", u.InputTokens+u.OutputTokens, costText(u.CostUSD, u.UnpricedTokens))
}

// costText shows as free neither what has no price nor what is cheap.
func costText(usd float64, unpricedTokens int64) string {
	switch {
	case usd == 0 && unpricedTokens > 0:
		return "unknown"
	case unpricedTokens > 0:
		return fmt.Sprintf("over $%.2f", usd)
	case usd > 0 && usd < 0.005:
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

func orDash(text string) string { return cmp.Or(text, "-") }
