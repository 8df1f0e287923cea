package bill

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60

	// blockDays is the span of the totals that spare a long period most of its days.
	blockDays = 32
)

func dayOf(t time.Time) int64 { return max(t.Unix(), 0) / secondsPerDay }

func startOf(day int64) time.Time { return time.Unix(day*secondsPerDay, 0).UTC() }

func date(day int64) string { return startOf(day).Format(time.DateOnly) }

// Period is some whole days in UTC, with both ends. A zero end is open.
type Period struct{ Since, Until time.Time }

// ParsePeriod reads two ends, of which each is a day, a month or empty. Its error is fit to show.
func ParsePeriod(since, until string) (p Period, err error) {
	if p.Since, _, err = parseDays(since); err != nil {
		return p, err
	}
	if _, p.Until, err = parseDays(until); err != nil {
		return p, err
	}
	if !p.Until.IsZero() && p.Until.Before(p.Since) {
		return p, fmt.Errorf("the period ends on %s, before it begins", p.Until.Format(time.DateOnly))
	}
	return p, nil
}

func parseDays(text string) (first, last time.Time, err error) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")); text == "" {
		return first, last, nil
	}
	if first, err = time.Parse("2006-1-2", text); err == nil && first.Unix() >= 0 {
		return first, first, nil
	}
	if first, err = time.Parse("2006-1", text); err == nil && first.Unix() >= 0 {
		return first, first.AddDate(0, 1, -1), nil
	}
	return first, last, fmt.Errorf("%.40q is not a date since 1970: write a day like 2026-03-31, or a month like 2026-03", text)
}

// stretch is the days from one up to another, read from totals of some span.
type stretch struct{ days, from, before int64 }

func (p Period) whole() stretch {
	s := stretch{1, dayOf(p.Since), math.MaxInt32}
	if !p.Until.IsZero() {
		s.before = dayOf(p.Until) + 1
	}
	return s
}

// stretches covers the period with whole blocks, and the days at its ends.
func (p Period) stretches(by Grouping) []stretch {
	all := p.whole()
	blocks := stretch{blockDays, (all.from + blockDays - 1) / blockDays * blockDays, all.before / blockDays * blockDays}
	if by == ByDay || blocks.from >= blocks.before {
		return []stretch{all}
	}
	return []stretch{{1, all.from, blocks.from}, blocks, {1, blocks.before, all.before}}
}
