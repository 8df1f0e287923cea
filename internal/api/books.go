package api

import (
	"cmp"
	"net/http"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/db"
)

func (s *server) bookRoutes() []route {
	return []route{
		{http.MethodGet, "/api/usage", s.showUsage},
		{http.MethodGet, "/api/audit", s.listAudit},
	}
}

// export reads what the usage and audit routes have in common.
func (c *call) export() (period bill.Period, asCSV bool, err error) {
	if period, err = bill.ParsePeriod(c.query("since"), c.query("until")); err != nil {
		return period, false, invalidf("The period is not valid: %v.", err)
	}
	format, err := wire.Choice("format", c.query("format"), []string{"json", "csv"})
	return period, format == "csv", err
}

func (c *call) beginCSV(name string) {
	c.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`.csv"`)
	c.begin(http.StatusOK, "text/csv; charset=utf-8")
}

func sendCSV[R wire.Row](c *call, rows []R, first bool) error {
	if wire.WriteCSV(c.w, rows, first) != nil {
		return errCallerGone
	}
	return nil
}

func (s *server) showUsage(c *call) error {
	period, asCSV, exportErr := c.export()
	by, byErr := wire.Choice("grouping", cmp.Or(c.query("by"), wire.UsageGroupings()[0]), wire.UsageGroupings())
	if err := cmp.Or(exportErr, byErr); err != nil {
		return err
	}
	scope, err := s.Auth.Scope(c.ctx, c.principal, c.query("project"))
	if err != nil {
		return orMissing(err, noSuchBoard)
	}
	sums, err := bill.Report{Queries: db.Of(s.Store), Scope: scope, Period: period}.Rows(c.ctx, bill.Grouping(by))
	if err != nil {
		return err
	}
	rows := convert(sums, func(r bill.Row) wire.UsageRow {
		return wire.UsageRow{
			Key: r.Key, Runs: r.Runs, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens, CachedTokens: r.CachedTokens,
			CostUSD: r.CostUSD(), UnpricedTokens: r.UnpricedTokens, PullRequests: r.PullRequests, Merged: r.Merged,
		}
	})
	if !asCSV {
		return c.reply(http.StatusOK, rows)
	}
	c.beginCSV("usage-by-" + by)
	return sendCSV(c, rows, true)
}

func auditJSON(e audit.Entry) wire.AuditEntry {
	return wire.AuditEntry{
		Time: e.Time, Actor: e.Actor, ActorID: e.ActorID, Action: e.Action, Board: e.Board, Task: e.Task,
		Detail: e.Detail(), Subject: e.Subject, Before: e.Before, After: e.After,
	}
}

func (s *server) listAudit(c *call) error {
	period, asCSV, exportErr := c.export()
	p, pageErr := c.page()
	if err := cmp.Or(exportErr, pageErr); err != nil {
		return err
	}
	if !period.Until.IsZero() {
		return invalidf("This route takes since, but not until.")
	}
	reader, err := s.Auth.AuditReader(c.ctx, c.principal, c.query("project"))
	if err != nil {
		return orMissing(err, noSuchBoard)
	}
	after := max(p.after, audit.Start(period.Since))
	if asCSV {
		return sendAuditCSV(c, reader, after)
	}
	entries, err := reader.After(c.ctx, after, p.fetch())
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, convert(cut(c, p, entries, func(e audit.Entry) string { return e.ID }), auditJSON))
}

// sendAuditCSV sends all pages as one file.
func sendAuditCSV(c *call, reader audit.Reader, after string) error {
	for first := true; ; first = false {
		entries, err := reader.After(c.ctx, after, wire.MaxPageSize)
		switch {
		case err != nil && first:
			return err
		case err != nil:
			panic(http.ErrAbortHandler) // so that part of the file cannot pass for all of it
		case first:
			c.beginCSV("audit")
		}
		if err := sendCSV(c, convert(entries, auditJSON), first); err != nil || len(entries) < wire.MaxPageSize {
			return err
		}
		after = entries[len(entries)-1].ID
	}
}
