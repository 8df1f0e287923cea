package github_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

const someUUID = "0a1b2c3d-1111-4111-8111-111111111111"

func TestWhichAddressesAreAttachments(t *testing.T) {
	client := must(github.New(github.Options{}))
	for link, want := range map[string]bool{
		"https://github.com/user-attachments/assets/ID":                      true,
		"https://GitHub.com/acme/app.js/assets/12/ID":                        true,
		"https://user-images.githubusercontent.com/12/34-ID.png":             true,
		"https://private-user-images.githubusercontent.com/1/3-ID.jpg?jwt=a": true,
		"https://media.github.com/user/12/files/ID":                          true,
		"http://github.com/user-attachments/assets/ID":                       false,
		"https://notgithub.com/user-attachments/assets/ID":                   false,
		"https://github.com.example.com/user-attachments/assets/ID":          false,
		"https://github.com@example.com/user-attachments/assets/ID":          false,
		"https://github.com:8443/user-attachments/assets/ID":                 false,
		"https://github.com/user-attachments/assets/ID/../../../login":       false,
		"https://github.com/acme/app/raw/main/12/34-ID.png":                  false,
		"https://raw.githubusercontent.com/12/34-ID.png":                     false,
	} {
		if id, ok := client.AttachmentID(strings.Replace(link, "ID", someUUID, 1)); ok != want || ok && id != someUUID {
			t.Errorf("%s: %q, %t", link, id, ok)
		}
	}
}

func TestAnAttachmentIsNotFollowedToAnotherHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	web := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer web.Close()
	client := must(github.New(github.Options{WebURL: web.URL}))
	if _, err := client.OpenAttachment(t.Context(), web.URL+"/user-attachments/assets/"+someUUID); err == nil {
		t.Error("it was read")
	}
}

func testAttachments(t *testing.T, w *world) {
	link := w.repo.Attach([]byte("picture"))
	id, _ := w.AttachmentID(link)
	read := func(link string) string {
		body, err := w.OpenAttachment(t.Context(), link)
		if err != nil {
			return err.Error()
		}
		defer body.Close()
		return string(must(io.ReadAll(body)))
	}
	equal(t, "a public one", read(link), "picture")
	w.repo.SetPrivate(w.alice)
	equal(t, "a private one", read(link), "GitHub answered 404 Not Found")

	must(w.repo.Push(w.alice, "topic", "Work", githubsim.Files{"a.go": "a\n"}))
	pull := must(w.repo.OpenPullRequest(w.alice, githubsim.NewPullRequest{Title: "Work", Head: "topic", Body: link}))
	review := pull.Review(w.alice, githubsim.Commented, link, githubsim.DiffComment{Path: "a.go", Line: 1, Body: link})
	for kind, commentID := range map[resume.CommentKind]int64{
		"": 0, resume.IssueComment: pull.Comment(w.alice, link).ID, resume.ReviewComment: review.ID, resume.DiffComment: review.Comments[0].ID,
	} {
		links := must(w.SignedLinks(t.Context(), w.ref, github.Text{Number: pull.Number, Kind: kind, ID: fmt.Sprint(commentID)}))
		equal(t, "in a text of kind "+string(kind), read(links[id]), "picture")
	}
}
