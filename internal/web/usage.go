package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	defaultUsageDays = 30
	usageTableSize   = 25
	mergesListSize   = 10
)

type usageView struct {
	boardChoice
	Since, Until string
	Total        bill.Row
	Chart        chart
	Tables       []usageTable
	Merges       []mergeView
	Waits        bill.Waits
}

// boardChoice is the boards that a page can be narrowed to.
type boardChoice struct {
	Boards  []resume.Board
	BoardID string // "" for all
}

type usageTable struct {
	By    bill.Grouping
	Title string
	Rows  []bill.Row
	More  int // that only the CSV has
	CSV   string
}

type mergeView struct {
	item
	Day time.Time
}

func (s *server) chooseBoard(v *visit) (boardChoice, error) {
	boards, err := s.Auth.Boards(v.Context(), v.who)
	return boardChoice{boards, v.Form.Get("board")}, s.scopeError(v, err)
}

func (s *server) scopeError(v *visit, err error) error {
	if err == nil || errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.accessUnknown(v, err)
}

func (s *server) usagePage(v *visit) error {
	period, err := bill.ParsePeriod(v.Form.Get("since"), v.Form.Get("until"))
	if err != nil {
		return &problem{http.StatusBadRequest, "That period is not valid", sentence(err.Error()) + "."}
	}
	if period.Until.IsZero() {
		period.Until = s.Store.Now().UTC().Truncate(24 * time.Hour)
	}
	period.Since = cmp.Or(period.Since, period.Until.AddDate(0, 0, 1-defaultUsageDays))
	view := usageView{Since: period.Since.Format(time.DateOnly), Until: period.Until.Format(time.DateOnly)}
	if view.boardChoice, err = s.chooseBoard(v); err != nil {
		return err
	}
	scope, err := s.Auth.Scope(v.Context(), v.who, view.BoardID)
	if err != nil {
		return s.scopeError(v, err)
	}
	if err := s.fillUsage(v, &view, bill.Report{Queries: db.Of(s.Store), Scope: scope, Period: period}); err != nil {
		return err
	}
	return s.show(v, page{Template: "usage", Title: "Usage", Section: "usage", View: view})
}

func (s *server) fillUsage(v *visit, view *usageView, report bill.Report) error {
	ctx := v.Context()
	days, daysErr := report.Rows(ctx, bill.ByDay)
	merges, mergesErr := report.LatestMerges(ctx, mergesListSize)
	waits, waitsErr := report.Waits(ctx)
	if err := cmp.Or(daysErr, mergesErr, waitsErr); err != nil {
		return err
	}
	for _, day := range days {
		view.Total = view.Total.Plus(day)
	}
	view.Waits, view.Chart = waits, chartOf(report.Period, days)
	view.Chart.CSV = view.csv(bill.ByDay)
	for _, table := range []usageTable{
		{By: bill.ByBoard, Title: "Repository"}, {By: bill.ByAgent, Title: "Agent"}, {By: bill.ByModel, Title: "Model"}, {By: bill.ByPerson, Title: "Person"},
	} {
		rows, err := report.Rows(ctx, table.By)
		if err != nil {
			return err
		}
		table.Rows, _ = firstPage(rows, usageTableSize)
		table.More, table.CSV = len(rows)-len(table.Rows), view.csv(table.By)
		view.Tables = append(view.Tables, table)
	}
	for _, merge := range merges {
		if task, err := s.openTask(v, merge.TaskID); err == nil {
			view.Merges = append(view.Merges, mergeView{task, merge.Day})
		} else if !errors.Is(err, store.ErrNotFound) { // it may have moved to a board that is closed to the visitor
			return err
		}
	}
	return nil
}

func (u usageView) csv(by bill.Grouping) string {
	return link("/api/usage", "by", string(by), "since", u.Since, "until", u.Until, "project", u.BoardID, "format", "csv")
}

// chart is a bar for each day. It is one unit wide for each day, and 100 high.
type chart struct {
	Days   int64
	TopUSD float64
	Bars   []bar
	CSV    string
}

type bar struct {
	bill.Row
	X, Y, Height float64
}

func chartOf(period bill.Period, days []bill.Row) chart {
	offset := func(t time.Time) int64 { return (t.Unix() - period.Since.Unix()) / (24 * 60 * 60) }
	c := chart{Days: offset(period.Until) + 1}
	for _, day := range days {
		c.TopUSD = max(c.TopUSD, day.CostUSD())
	}
	for _, day := range days {
		if at, err := time.Parse(time.DateOnly, day.Key); err == nil && day.MicroUSD > 0 {
			height := max(100*day.CostUSD()/c.TopUSD, 1)
			c.Bars = append(c.Bars, bar{day, float64(offset(at)) + 0.1, 100 - height, height})
		}
	}
	return c
}

// rowCost is cost for a sum.
func rowCost(r bill.Row) string {
	if r.Runs == 0 && r.MicroUSD == 0 {
		return dollars(0)
	}
	return cost(resume.Usage{CostUSD: r.CostUSD(), InputTokens: r.InputTokens, OutputTokens: r.OutputTokens})
}

func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	default:
		return fmt.Sprintf("%.1f days", d.Hours()/24)
	}
}
