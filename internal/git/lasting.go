package git

import (
	"context"
	"strings"
	"sync"
)

// maxLastingBytes bounds what the process keeps. Past it, all is forgotten.
const maxLastingBytes = 8 << 20

// lasting holds what has been read of commits that run after run reads alike, such as a default
// branch's tip. An id names the same contents in every repository. Only a [Repo.Remembering] uses it.
var lasting struct {
	sync.Mutex
	answers map[string]string
	bytes   int
}

func (r Repo) last(key string, ask func() (string, error)) (string, error) {
	if r.memory == nil {
		return ask()
	}
	lasting.Lock()
	answer, known := lasting.answers[key]
	lasting.Unlock()
	if known {
		return answer, nil
	}
	answer, err := ask()
	if size := len(key) + len(answer); err == nil && size < maxLastingBytes/4 {
		lasting.Lock()
		defer lasting.Unlock()
		if lasting.bytes += size; lasting.answers == nil || lasting.bytes > maxLastingBytes {
			lasting.answers, lasting.bytes = map[string]string{}, size
		}
		lasting.answers[key] = answer
	}
	return answer, err
}

// Browse is [Repo.Inspect] for what later runs will ask again. The commit that it names must be here.
func (r Repo) Browse(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.last(strings.Join(args, "\x00"), func() (string, error) { return r.Feed(ctx, "", args...) })
	return fields(out), err
}
