package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/resume"
)

type accountView struct {
	Tokens   []auth.Token
	Server   string
	Secret   string // of the token just made
	Key      string // of the form, by which it is known if it is sent again
	Repeated bool
	Error    string
}

func (s *server) account(v *visit) error { return s.showAccount(v, http.StatusOK, accountView{}) }

func (s *server) showAccount(v *visit, status int, view accountView) (err error) {
	if view.Tokens, err = s.Auth.Tokens(v.Context(), v.who); err != nil {
		return err
	}
	view.Server, view.Key = s.baseURL(v), rand.Text()
	return s.show(v, page{Template: "account", Title: "Account", Section: "account", Status: status, View: view})
}

func (s *server) createToken(v *visit) error {
	life, err := time.ParseDuration(v.PostForm.Get("life"))
	if err != nil {
		return s.showAccount(v, http.StatusBadRequest, accountView{Error: "Choose when the token expires."})
	}
	secret, err := s.Auth.NewToken(v.Context(), v.who, v.PostForm.Get("name"), life, v.PostForm.Get("key"))
	if errors.Is(err, auth.ErrTokenMade) {
		return s.showAccount(v, http.StatusOK, accountView{Repeated: true})
	}
	if refusal, ok := errors.AsType[*resume.Refusal](err); ok {
		return s.showAccount(v, http.StatusBadRequest, accountView{Error: refusal.Message})
	}
	if err != nil {
		return err
	}
	return s.showAccount(v, http.StatusCreated, accountView{Secret: secret})
}

func (s *server) revokeToken(v *visit) error {
	if err := s.Auth.Revoke(v.Context(), v.who, v.id()); err != nil {
		return err
	}
	return v.redirect("/account")
}
