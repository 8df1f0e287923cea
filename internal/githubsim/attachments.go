package githubsim

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/gorilla/mux"
)

const signedLinkLifetime = 5 * time.Minute

type attachment struct {
	repo *Repo
	data []byte
}

// Attach uploads a file as dropping it into a comment box does, and returns the address for a text to link to.
func (r *Repo) Attach(data []byte) string {
	defer r.sim.change()()
	id := uuid.NewString()
	r.sim.attachments[id] = attachment{r, data}
	return r.sim.WebURL + "user-attachments/assets/" + id
}

func (s *Sim) routeAttachments(router *mux.Router) {
	router.HandleFunc("/user-attachments/assets/{id}", s.redirectToAttachment).Methods(http.MethodGet)
	router.HandleFunc("/{owner:[0-9]+}/1-{id}.png", s.serveAttachment).Methods(http.MethodGet)
}

// redirectToAttachment knows no token, so a private repository's attachments are never found.
func (s *Sim) redirectToAttachment(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	id := mux.Vars(r)["id"]
	if a, ok := s.attachments[id]; !ok || a.repo.private {
		http.NotFound(w, r)
		return
	}
	http.Redirect(w, r, s.signedLink(id, s.now().Add(signedLinkLifetime).Unix()), http.StatusFound)
}

func (s *Sim) signedLink(id string, until int64) string {
	signature := hmac.New(sha256.New, s.App.PrivateKey)
	fmt.Fprint(signature, id, until)
	return fmt.Sprintf("%s1/1-%s.png?jwt=%d.%x", s.WebURL, id, until, signature.Sum(nil))
}

// serveAttachment, like object storage, refuses a credential beside the signature.
func (s *Sim) serveAttachment(w http.ResponseWriter, r *http.Request) {
	id := mux.Vars(r)["id"]
	digits, _, _ := strings.Cut(r.URL.Query().Get("jwt"), ".")
	until, _ := strconv.ParseInt(digits, 10, 64)
	unlock := s.lock()
	a, expired := s.attachments[id], s.now().Unix() > until
	unlock()
	switch {
	case r.Header.Get("Authorization") != "":
		http.Error(w, "Only one auth mechanism allowed", http.StatusBadRequest)
	case expired || !strings.HasSuffix(s.signedLink(id, until), r.URL.RequestURI()):
		http.NotFound(w, r)
	default:
		_, _ = w.Write(a.data) // the client may have gone
	}
}

var attachmentLink = regexp.MustCompile(`/user-attachments/assets/([0-9a-f-]{36})`)

// withHTML answers with an issue, comment or review. To a caller that asks for it, it adds
// as much of the text's HTML as is needed to find the repository's attachments.
func (c *call) withHTML(item any, body string) reply {
	if c.Header.Get("Accept") != "application/vnd.github.full+json" {
		return ok(item)
	}
	var shown strings.Builder
	for _, link := range attachmentLink.FindAllStringSubmatch(body, -1) {
		if c.sim.attachments[link[1]].repo == c.repo {
			signed := c.sim.signedLink(link[1], c.sim.now().Add(signedLinkLifetime).Unix())
			fmt.Fprintf(&shown, `<p><a href="%s"><img width="400" alt="Image" src="%[1]s" style="max-width: 100%%;"></a></p>`, signed)
		}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(encode(item), &fields) // an item is an object
	fields["body_html"] = encode(shown.String())
	return ok(fields)
}

func getComment(c *call) reply { return c.withHTML(c.comment.json(), c.comment.body) }
