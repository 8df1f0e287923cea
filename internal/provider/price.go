package provider

import (
	"cmp"
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Price is in dollars for a million tokens. A price for the cache that is zero is that of input.
type Price struct {
	Input, Output                         float64
	CacheRead, CacheWrite, CacheWriteHour float64
}

// Cost is in dollars.
func (p Price) Cost(t Tokens) float64 {
	return (float64(t.Input)*p.Input + float64(t.Output)*p.Output + float64(t.CacheRead)*cmp.Or(p.CacheRead, p.Input) +
		float64(t.CacheWrite)*cmp.Or(p.CacheWrite, p.Input) + float64(t.CacheWriteHour)*cmp.Or(p.CacheWriteHour, p.CacheWrite, p.Input)) / 1e6
}

//go:embed prices.tsv
var priceList string

// listing is a row of that list. Of a model's rows, the last that applies counts.
type listing struct {
	from  string // a date, or "-"
	above int64  // tokens in the prompt
	price Price
}

var listings = sync.OnceValue(func() map[string][]listing {
	byModel := map[string][]listing{}
	for line := range strings.Lines(priceList) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		cells := strings.Fields(line)
		number := func(i int) float64 {
			n, _ := strconv.ParseFloat(cells[i], 64) // a test checks the list
			return n
		}
		for model := range strings.SplitSeq(cells[0], ",") {
			byModel[model] = append(byModel[model], listing{cells[1], int64(number(2)), Price{number(3), number(4), number(5), number(6), number(7)}})
		}
	}
	return byModel
})

// edition matches the endings of a model's name that leave its price as it is.
var edition = regexp.MustCompile(`([-@]\d{8}|-\d{4}-\d\d-\d\d|-latest|-preview.*|-00\d|\[\w+\])$`)

// ListPrice returns a model's price on the shipped list, for a call with these tokens at that time.
func ListPrice(model string, t Tokens, at time.Time) (price Price, listed bool) {
	name := strings.ReplaceAll(strings.ToLower(model[strings.LastIndex(model, "/")+1:]), ".", "-")
	for listings()[name] == nil && edition.MatchString(name) {
		name = edition.ReplaceAllString(name, "")
	}
	today, prompt := at.UTC().Format(time.DateOnly), t.Input+t.CacheRead+t.CacheWrite+t.CacheWriteHour
	for _, l := range listings()[name] {
		if l.from <= today && (l.above == 0 || prompt > l.above) {
			price, listed = l.price, true
		}
	}
	return price, listed
}
