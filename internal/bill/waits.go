package bill

import (
	"context"
	"math"
	"slices"
	"time"
)

// Band is the answers that came within some time, and after that of the band before.
type Band struct {
	Label   string
	Answers int64

	key    string // is stored
	within time.Duration
}

var bands = []Band{
	{Label: "Under 10 minutes", key: "10m", within: 10 * time.Minute},
	{Label: "10 minutes to an hour", key: "1h", within: time.Hour},
	{Label: "1 to 8 hours", key: "8h", within: 8 * time.Hour},
	{Label: "8 hours to a day", key: "24h", within: 24 * time.Hour},
	{Label: "Over a day", key: "longer", within: math.MaxInt64},
}

func bandOf(waited time.Duration) string {
	return bands[slices.IndexFunc(bands, func(b Band) bool { return waited <= b.within })].key
}

// Waits is how long the questions waited that were answered in a period.
type Waits struct {
	Answers int64
	Mean    time.Duration
	Bands   []Band
}

// Waits leaves out questions that expired or were withdrawn.
func (r Report) Waits(ctx context.Context) (Waits, error) {
	rows, err := r.Rows(ctx, byWait)
	var total Row
	answers := map[string]int64{}
	for _, row := range rows {
		total, answers[row.Key] = total.Plus(row), row.answers
	}
	waits := Waits{total.answers, time.Duration(total.waitedMillis/max(total.answers, 1)) * time.Millisecond, slices.Clone(bands)}
	for i, band := range bands {
		waits.Bands[i].Answers = answers[band.key]
	}
	return waits, err
}
