package api

import (
	"fmt"
	"strconv"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

const defaultPageSize = 100

// page is the part of a list that a call asks for: the items after a key. Unlike
// an offset, a key costs the same on any page and skips nothing when the list changes.
type page struct {
	after string
	size  int
}

func (c *call) page() (page, error) {
	p := page{after: c.query("after"), size: defaultPageSize}
	if text := c.query("limit"); text != "" {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 || size > wire.MaxPageSize {
			return p, invalidf("limit must be a whole number from 1 to %d.", wire.MaxPageSize)
		}
		p.size = size
	}
	return p, nil
}

// numberedPage is page for a list whose keys are numbers.
func (c *call) numberedPage() (p page, after int64, err error) {
	if p, err = c.page(); err != nil || p.after == "" {
		return p, 0, err
	}
	if after, err = strconv.ParseInt(p.after, 10, 64); err != nil || after < 0 {
		return p, 0, invalidf("after must be a whole number.")
	}
	return p, after, nil
}

// fetch is how many items to load: one more than fit shows that a next page exists.
func (p page) fetch() int { return p.size + 1 }

// cut returns the items that fit the page, and links to the rest if there are more.
func cut[T any](c *call, p page, items []T, key func(T) string) []T {
	if len(items) <= p.size {
		return items
	}
	query := c.r.URL.Query()
	query.Set("after", key(items[p.size-1]))
	c.w.Header().Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, c.r.URL.EscapedPath(), query.Encode()))
	return items[:p.size]
}
