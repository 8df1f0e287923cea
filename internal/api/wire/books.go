package wire

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// UsageGroupings lists what usage can be added up by. The first is the default.
func UsageGroupings() []string { return []string{"board", "agent", "model", "person", "day"} }

// UsageRow is what one board, agent, model, person or day has used.
type UsageRow struct {
	Key            string  `json:"key"`
	Runs           int64   `json:"runs"`
	InputTokens    int64   `json:"input_tokens"`
	OutputTokens   int64   `json:"output_tokens"`
	CostUSD        float64 `json:"cost_usd"`
	UnpricedTokens int64   `json:"unpriced_tokens"`
	PullRequests   int64   `json:"pull_requests"`
	Merged         int64   `json:"merged"`
	CachedTokens   int64   `json:"cached_tokens"`
}

// Columns implements [Row].
func (UsageRow) Columns() []string {
	return []string{"key", "runs", "input_tokens", "output_tokens", "cost_usd", "unpriced_tokens", "pull_requests", "merged", "cached_tokens"}
}

// Cells implements [Row].
func (r UsageRow) Cells() []string {
	return []string{
		asText(r.Key), whole(r.Runs), whole(r.InputTokens), whole(r.OutputTokens), strconv.FormatFloat(r.CostUSD, 'f', -1, 64),
		whole(r.UnpricedTokens), whole(r.PullRequests), whole(r.Merged), whole(r.CachedTokens),
	}
}

// AuditEntry is one thing that someone did.
type AuditEntry struct {
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Action  string    `json:"action"`
	Board   string    `json:"board"`
	Task    string    `json:"task"`
	Detail  string    `json:"detail"` // the subject and its values, in a line
	ActorID int64     `json:"actor_id"`
	Subject string    `json:"subject"`
	Before  string    `json:"before"`
	After   string    `json:"after"`
}

// Columns implements [Row].
func (AuditEntry) Columns() []string {
	return []string{"time", "actor", "action", "board", "task", "detail", "actor_id", "subject", "before", "after"}
}

// Cells implements [Row].
func (e AuditEntry) Cells() []string {
	return []string{
		e.Time.UTC().Format(time.RFC3339), asText(e.Actor), asText(e.Action), asText(e.Board), asText(e.Task), asText(e.Detail),
		whole(e.ActorID), asText(e.Subject), asText(e.Before), asText(e.After),
	}
}

// Row is a line of a spreadsheet.
type Row interface {
	Columns() []string
	Cells() []string
}

// WriteCSV writes rows, under their columns' names if they are the first.
func WriteCSV[R Row](w io.Writer, rows []R, first bool) error {
	var lines [][]string
	if first {
		var row R
		lines = append(lines, row.Columns())
	}
	for _, row := range rows {
		lines = append(lines, row.Cells())
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func whole(n int64) string { return strconv.FormatInt(n, 10) }

// asText keeps a spreadsheet from reading a cell as a formula.
func asText(cell string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + cell
	}
	return cell
}
