package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/reprise-bot/reprise/resume"
)

// MaxFileSize is the largest file that GitHub returns inline.
const MaxFileSize = 1 << 20

// Repo says which repository a call concerns, and through which installation.
type Repo struct {
	Installation int64
	ID           int64 // optional; lets git survive a rename
	Owner, Name  string
}

// RepoOf names a GitHub board's repository.
func RepoOf(board resume.Board) Repo {
	owner, name, _ := strings.Cut(board.Name, "/")
	return Repo{Installation: board.InstallationID, ID: board.RepoID, Owner: owner, Name: name}
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

func (r Repo) item(number int) string { return fmt.Sprintf("%s#%d", r, number) }

// path returns an API path under the repository. Callers escape text in args.
func (r Repo) path(format string, args ...any) string {
	return "repos/" + url.PathEscape(r.Owner) + "/" + url.PathEscape(r.Name) + fmt.Sprintf(format, args...)
}

// Repository is a repository as GitHub has it now.
type Repository struct {
	ID            int64     `json:"id"`
	Owner         User      `json:"owner"`
	Name          string    `json:"name"`
	FullName      string    `json:"full_name"`
	HTMLURL       string    `json:"html_url"`
	DefaultBranch string    `json:"default_branch"`
	Private       bool      `json:"private"`
	Fork          bool      `json:"fork"`
	Archived      bool      `json:"archived"`
	UpdatedAt     time.Time `json:"updated_at"`
}

// Repository reads a repository, following a rename.
func (c *Client) Repository(ctx context.Context, repo Repo) (Repository, error) {
	return fetch[Repository](ctx, c.as(repo.Installation), "reading "+repo.String(), request{path: repo.path("")})
}

// Permission is a person's access to a repository.
type Permission struct {
	Level string `json:"permission"` // admin, write, read or none; maintain counts as write, triage as read
	Role  string `json:"role_name"`  // the role's own name, which may be a custom one
	User  User   `json:"user"`       // who has that login now
}

// CanWrite reports whether the person may push.
func (p Permission) CanWrite() bool { return p.Level == "write" || p.IsAdmin() }

// IsAdmin reports whether the person administers the repository.
func (p Permission) IsAdmin() bool { return p.Level == "admin" }

// Permission returns a person's access. One whom GitHub does not know has none.
func (c *Client) Permission(ctx context.Context, repo Repo, login string) (Permission, error) {
	permission, err := fetch[Permission](ctx, c.as(repo.Installation), fmt.Sprintf("checking %s's access to %s", login, repo),
		request{path: repo.path("/collaborators/%s/permission", url.PathEscape(login))})
	if IsNotFound(err) {
		return Permission{Level: "none"}, nil
	}
	return permission, err
}

// File reads a file of at most maxSize bytes from the default branch.
// A missing one gives an error for which [IsNotFound] holds.
func (c *Client) File(ctx context.Context, repo Repo, path string, maxSize int) ([]byte, error) {
	activity := fmt.Sprintf("reading %s in %s", path, repo)
	reply, err := fetch[json.RawMessage](ctx, c.as(repo.Installation), activity, request{path: repo.path("/contents/%s", url.PathEscape(path))})
	if err != nil {
		return nil, err
	}
	var file gh.RepositoryContent
	if json.Unmarshal(reply, &file) != nil || file.GetType() != "file" { // a folder comes as an array
		return nil, during(activity, &PermanentError{Cause: NotFound, Reason: "it is not a file"})
	}
	if limit := min(maxSize, MaxFileSize); file.GetSize() > limit {
		return nil, during(activity, &PermanentError{Cause: TooLarge, Reason: fmt.Sprintf("it has %d bytes, and the limit is %d", file.GetSize(), limit)})
	}
	content, err := file.GetContent()
	return []byte(content), during(activity, err)
}

// Annotation is a check's remark on some lines of a file.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// Annotations lists a check run's annotations.
func (c *Client) Annotations(ctx context.Context, repo Repo, checkRunID int64) ([]Annotation, error) {
	return list[Annotation](ctx, c.as(repo.Installation), fmt.Sprintf("listing the annotations of check run %d in %s", checkRunID, repo),
		request{path: repo.path("/check-runs/%d/annotations", checkRunID)})
}
