package retry

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestDo(t *testing.T) {
	flaky, fatal, outage, limited := errors.New("flaky"), errors.New("fatal"), errors.New("outage"), errors.New("limited")
	policy := Policy{First: time.Second, Max: 4 * time.Second, Tries: 3, Judge: func(err error) (Verdict, time.Time) {
		switch {
		case errors.Is(err, fatal):
			return Stop, time.Time{}
		case errors.Is(err, outage):
			return Outwait, time.Time{}
		case errors.Is(err, limited):
			return Outwait, time.Now().Add(30 * time.Second)
		}
		return Again, time.Time{}
	}}
	for name, c := range map[string]struct {
		results []error
		seconds []int
	}{
		"the tries run out":       {[]error{flaky, flaky, flaky}, []int{0, 1, 3}},
		"waiting is no use":       {[]error{flaky, fatal}, []int{0, 1}},
		"an outage uses no tries": {[]error{outage, outage, outage, outage, flaky, nil}, []int{0, 1, 3, 7, 11, 15}},
		"a limit names its end":   {[]error{limited, nil}, []int{0, 30}},
		"the context ends":        {[]error{limited, limited}, []int{0, 30}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
				defer cancel()
				began := time.Now()
				var seconds []int
				err := Do(ctx, policy, func() error {
					seconds = append(seconds, int(time.Since(began).Seconds()))
					return c.results[len(seconds)-1]
				})
				if want := c.results[len(c.results)-1]; !errors.Is(err, want) || !slices.Equal(seconds, c.seconds) {
					t.Errorf("got %v after calls at %v, want %v after %v", err, seconds, want, c.seconds)
				}
			})
		})
	}
}
