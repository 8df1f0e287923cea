package web

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/store"
)

var errBadPage = &problem{http.StatusBadRequest, "That page link is broken", "Go back to the first page of the list."}

func formatPosition(at time.Time, id string) string {
	return strconv.FormatInt(at.UnixMilli(), 10) + "_" + id
}

func parsePosition(text string) (store.Position, error) {
	if text == "" {
		return store.Position{}, nil
	}
	digits, id, _ := strings.Cut(text, "_")
	millis, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return store.Position{}, errBadPage
	}
	return store.Position{At: time.UnixMilli(millis), ID: id}, nil
}

// firstPage takes a list that was asked for with one entry to spare, which tells if there are more.
func firstPage[T any](list []T, size int) (_ []T, more bool) {
	return list[:min(len(list), size)], len(list) > size
}

// link returns a path with those of the name and value pairs that have a value.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}
