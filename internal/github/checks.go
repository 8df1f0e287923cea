package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/ghjson"
)

// CheckRuns lists the latest run of each check on a commit.
func (c *Client) CheckRuns(ctx context.Context, repo Repo, sha string) ([]Item[ghjson.CheckRun], error) {
	listing, err := c.pollCheckRuns(ctx, repo, sha, "")
	return listing.Items, err
}

// PollStatuses lists the latest status of each context on a commit, or with "heads/NAME" on a branch's head.
func (c *Client) PollStatuses(ctx context.Context, repo Repo, ref, etag string) (Listing[ghjson.Status], error) {
	type page struct {
		SHA      string                `json:"sha"`
		Statuses []Item[ghjson.Status] `json:"statuses"`
	}
	return pollAll(ctx, c.as(repo.Installation), "reading the statuses of "+ref+" in "+repo.String(),
		request{path: repo.path("/commits/%s/status", url.PathEscape(ref)), etag: etag},
		func(p page) []Item[ghjson.Status] {
			for i := range p.Statuses {
				p.Statuses[i].Value.SHA = p.SHA
			}
			return p.Statuses
		})
}

// Job is one job of an Actions workflow.
type Job struct {
	HeadSHA string `json:"head_sha"`
	Steps   []struct {
		Name       string `json:"name"`
		Conclusion string `json:"conclusion"`
	} `json:"steps"`
}

// Job reads an Actions job.
func (c *Client) Job(ctx context.Context, repo Repo, id int64) (Job, error) {
	return fetch[Job](ctx, c.as(repo.Installation), fmt.Sprintf("reading job %d in %s", id, repo), request{path: repo.path("/actions/jobs/%d", id)})
}

// Of a job's log, this much of the end is kept, and no more than this is downloaded.
const (
	keptLogBytes = 4 << 20
	maxLogBytes  = 256 << 20
)

// JobLog returns the end of an Actions job's log.
func (c *Client) JobLog(ctx context.Context, repo Repo, id int64) (string, error) {
	var log logTail
	resp, err := c.as(repo.Installation)(ctx, request{path: repo.path("/actions/jobs/%d/logs", id), into: &log})
	if resp != nil && resp.StatusCode == http.StatusFound { // to another host, which must not get the token
		err = c.downloadLog(ctx, resp.Header.Get("Location"), &log)
	}
	if log.total > maxLogBytes {
		err = &PermanentError{Cause: TooLarge, Reason: fmt.Sprintf("it is larger than %d MiB", maxLogBytes>>20)}
	}
	return string(log.end[max(0, len(log.end)-keptLogBytes):]), during(fmt.Sprintf("reading the log of job %d in %s", id, repo), err)
}

func (c *Client) downloadLog(ctx context.Context, link string, into io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return &PermanentError{Cause: Refused, Reason: "GitHub's link to it is not valid"}
	}
	resp, err := (&http.Client{Timeout: c.timeout}).Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &TransientError{failure.Err} // without the link, which is a credential
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode >= http.StatusInternalServerError:
		return &TransientError{fmt.Errorf("its store answered %d", resp.StatusCode)}
	case resp.StatusCode != http.StatusOK:
		return &PermanentError{Cause: NotFound, Reason: fmt.Sprintf("its store answered %d", resp.StatusCode)}
	}
	if _, err := io.Copy(into, resp.Body); err != nil {
		return &TransientError{err}
	}
	return nil
}

// logTail keeps at least the last keptLogBytes that are written to it.
type logTail struct {
	end   []byte
	total int
}

func (t *logTail) Write(data []byte) (int, error) {
	if t.total += len(data); t.total > maxLogBytes {
		return 0, io.ErrShortWrite
	}
	if t.end = append(t.end, data...); len(t.end) > 2*keptLogBytes {
		t.end = append(t.end[:0], t.end[len(t.end)-keptLogBytes:]...)
	}
	return len(data), nil
}
