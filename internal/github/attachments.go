package github

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/resume"
)

const (
	uuidPattern = `([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`
	// withHTML asks for a text as GitHub shows it, beside its Markdown.
	withHTML = "application/vnd.github.full+json"

	signedHost = "private-user-images.githubusercontent.com"
	// legacyHost has what was attached before May 2023, which anyone may read.
	legacyHost = "user-images.githubusercontent.com"
)

var (
	// attachmentPath is today's form, that of 2023, or Enterprise Server's.
	attachmentPath = regexp.MustCompile(`^/(?:user-attachments/assets|[\w-]+/[\w.-]+/assets/\d+|(?:storage/)?user/\d+/files)/` + uuidPattern + `$`)
	// numberedPath is the form of signed and legacy addresses.
	numberedPath = regexp.MustCompile(`^/\d+/\d+-` + uuidPattern + `\.\w{1,5}$`)
	// storageHost is where github.com sends a reader of an attachment.
	storageHost = regexp.MustCompile(`\.githubusercontent\.com$|^github-production-user-asset-6210df\.s3\.amazonaws\.com$`)
	imageSource = regexp.MustCompile(`<img\s(?:[^>]*\s)?src="([^"]+)"`)
)

// AttachmentID returns the id of the picture or video that someone uploaded to GitHub, if link names one.
func (c *Client) AttachmentID(link string) (id string, ok bool) {
	u, err := url.Parse(link)
	if err != nil || u.User != nil {
		return "", false
	}
	var match []string
	if c.isOwnHost(u) || u.Scheme == "https" && (u.Host == signedHost || u.Host == legacyHost) {
		match = numberedPath.FindStringSubmatch(u.EscapedPath())
	}
	if match == nil && c.isOwnHost(u) {
		match = attachmentPath.FindStringSubmatch(u.EscapedPath())
	}
	if match == nil {
		return "", false
	}
	return match[1], true
}

// isOwnHost includes subdomains, since Enterprise Server may serve uploads from media.HOST.
func (c *Client) isOwnHost(u *url.URL) bool {
	return u.Scheme == c.webURL.Scheme && strings.HasSuffix("."+strings.ToLower(u.Host), "."+strings.ToLower(c.webURL.Host))
}

// Text names an item's description, or with Kind one of the comments on it.
type Text struct {
	Number int
	Kind   resume.CommentKind
	ID     string
}

// SignedLinks returns, by id, addresses at which a text's attachments can be read for the next five
// minutes. In a private repository there is no other way: an attachment's own address refuses every token.
func (c *Client) SignedLinks(ctx context.Context, repo Repo, text Text) (map[string]string, error) {
	path := repo.path("/issues/%d", text.Number)
	switch id := url.PathEscape(text.ID); text.Kind {
	case resume.IssueComment:
		path = repo.path("/issues/comments/%s", id)
	case resume.DiffComment:
		path = repo.path("/pulls/comments/%s", id)
	case resume.ReviewComment:
		path = repo.path("/pulls/%d/reviews/%s", text.Number, id)
	}
	shown, err := fetch[struct {
		HTML string `json:"body_html"`
	}](ctx, c.as(repo.Installation), "asking for the pictures in "+repo.item(text.Number), request{path: path, accept: withHTML})
	links := map[string]string{}
	for _, image := range imageSource.FindAllStringSubmatch(shown.HTML, -1) {
		link := html.UnescapeString(image[1])
		if id, ok := c.AttachmentID(link); ok {
			links[id] = link
		}
	}
	return links, err
}

// OpenAttachment starts reading an attachment, with no credential. It goes to none but GitHub's
// hosts. Its errors are for people, and leave out the address, which may be a signed one.
func (c *Client) OpenAttachment(ctx context.Context, link string) (io.ReadCloser, error) {
	if _, ok := c.AttachmentID(link); !ok {
		return nil, errors.New("it is not one of GitHub's own attachments")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: c.timeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if to := next.URL; len(via) > maxRedirects || !c.isOwnHost(to) && (to.Scheme != "https" || !storageHost.MatchString(to.Host)) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, &TransientError{Err: failed.Err}
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	resp.Body.Close()
	err = fmt.Errorf("GitHub answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if resp.StatusCode >= http.StatusInternalServerError {
		return nil, &TransientError{Err: err}
	}
	return nil, err
}
