package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func asPNG(picture image.Image) []byte {
	var data bytes.Buffer
	must(0, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, picture))
	return data.Bytes()
}

func plain(width, height int) []byte { return asPNG(image.NewGray(image.Rect(0, 0, width, height))) }

func TestFit(t *testing.T) {
	var moving bytes.Buffer
	must(0, gif.Encode(&moving, image.NewGray(image.Rect(0, 0, 7, 5)), nil))
	noise := image.NewRGBA(image.Rect(0, 0, 1100, 1000))
	must(rand.NewChaCha8([32]byte{}).Read(noise.Pix))
	for i := 3; i < len(noise.Pix); i += 4 {
		noise.Pix[i] = 255
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"as it is":     {plain(30, 20), "image/png 30x20"},
		"wide":         {plain(4000, 10), "image/png 2000x5"},
		"a line":       {plain(1, 5000), "image/png 1x2000"},
		"heavy":        {asPNG(noise), "image/jpeg 1100x1000"},
		"gif":          {moving.Bytes(), "image/png 7x5"},
		"webp":         {must(base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")), "image/png 1x1"},
		"cut short":    {plain(30, 20)[:50], "the file is damaged"},
		"empty":        {nil, "it is not a PNG, JPEG, GIF or WebP picture"},
		"svg":          {[]byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`), "it is not a PNG, JPEG, GIF or WebP picture"},
		"a huge file":  {append(plain(1, 1), make([]byte, maxFileBytes)...), "it is larger than 10 MiB"},
		"a huge frame": {[]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), "it has more than 40 million pixels"},
	} {
		picture, err := fit(bytes.NewReader(c.data))
		got := fmt.Sprint(err)
		if size, format, _ := image.DecodeConfig(bytes.NewReader(picture.Data)); err == nil && picture.Type == "image/"+format {
			got = fmt.Sprintf("%s %dx%d", picture.Type, size.Width, size.Height)
		}
		if got != c.want || len(picture.Data) > maxSentBytes {
			t.Errorf("%s: got %s in %d bytes, want %s", name, got, len(picture.Data), c.want)
		}
	}
}

func TestGatherFromAPrivateRepository(t *testing.T) {
	sim := must(githubsim.Start(githubsim.Options{}))
	defer sim.Close()
	repo := must(sim.AddRepo("acme/app", nil))
	alice := repo.AddMember("alice", githubsim.Write)
	repo.SetPrivate(alice)
	client := must(github.New(github.Options{APIURL: sim.APIURL, WebURL: sim.WebURL, Credentials: github.Credentials{AppID: sim.App.ID, PrivateKey: sim.App.PrivateKey}}))
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer elsewhere.Close()

	first, second, video := repo.Attach(plain(1, 1)), repo.Attach(plain(2, 1)), repo.Attach([]byte("no picture"))
	hidden, strangers, pasted := repo.Attach(plain(9, 1)), repo.Attach(plain(9, 1)), repo.Attach(plain(9, 1))
	foreign, log := strings.Replace(first, sim.WebURL, elsewhere.URL+"/", 1), sim.WebURL+"user-attachments/files/1/a.log"
	body := fmt.Sprintf("![a](%s)\r\n<!-- ![](%s) -->\r\n![b](%s) `![c](%[4]s/code.png)` %[4]s/page", first, hidden, foreign, elsewhere.URL)
	issue := repo.OpenIssue(alice, "Bug", body)
	b := resume.Briefing{
		Board: resume.Board{Name: "acme/app", RepoID: repo.ID, InstallationID: repo.InstallationID()},
		Task:  resume.Task{Number: issue.Number, Brief: resume.Brief{Body: body}},
	}
	writer := resume.Actor{Kind: resume.Human, Access: resume.WriteAccess}
	say := func(by resume.Actor, text string) {
		b.Record = append(b.Record, resume.Comment{Kind: resume.IssueComment, ID: fmt.Sprint(issue.Comment(alice, text).ID), Author: by, Body: text})
	}
	gather := func(settled []string) Set {
		prompt, _ := b.Prompt()
		return Gather(t.Context(), client, b, prompt, settled)
	}
	say(resume.Actor{Kind: resume.Human}, "![]("+strangers+")")
	say(writer, fmt.Sprintf(`<IMG width="9" src="%s" /> and %s. [a.log](%s) ![](%s)`, second, video, log, first))
	b.Record = append(b.Record, resume.Comment{Kind: resume.Note, Author: writer, Body: "Answer: " + second + " " + pasted})

	set := gather(nil)
	if !slices.Equal(set.Links, []string{first, second}) || !bytes.Equal(set.Pictures[1].Data, plain(2, 1)) {
		t.Fatalf("read %q; notes %q", set.Links, set.Notes())
	}
	notFound := "The agent was not shown " + pasted + ": GitHub answered 404 Not Found."
	if want := []string{
		notFound,
		"The agent was not shown " + log + ": only pictures that were uploaded to GitHub are fetched.",
		"The agent was not shown " + video + ": it is not a PNG, JPEG, GIF or WebP picture.",
		"The agent was not shown " + foreign + ": only pictures that were uploaded to GitHub are fetched.",
	}; !slices.Equal(set.Notes(), want) {
		t.Errorf("notes = %q, want %q", set.Notes(), want)
	}
	if again := gather(set.Settled); len(again.Pictures) > 0 || !slices.Equal(again.Notes(), []string{notFound}) {
		t.Errorf("a second run reads %q, with the notes %q", again.Links, again.Notes())
	}

	var many []string
	for range maxFetched + maxNamed + 1 {
		many = append(many, repo.Attach(plain(1, 1)))
	}
	say(writer, strings.Join(many, "\n"))
	set = gather(set.Settled)
	if notes := set.Notes(); !slices.Equal(set.Links, many[maxNamed+1:]) || !strings.Contains(notes[0], "the newest 10") || !strings.Contains(notes[maxNamed], "2 more") {
		t.Errorf("of many it reads %d, with the notes %q", len(set.Links), notes)
	}
}
