package auth

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/store"
)

// LinkPath is where the dashboard receives an operator's link, with its secret in
// the parameter "code". Only a POST may spend it, since previews fetch links.
const LinkPath = "/signin/link"

const (
	sessionCookie = "session"
	sessionLife   = 30 * 24 * time.Hour
	linkLife      = 24 * time.Hour

	operatorSignedIn = "operator_signed_in"
)

// ErrNoRepository is the error of signing in without write access to anything that this server serves.
var ErrNoRepository = errors.New("no write access to a repository where the App is installed")

// OperatorLink returns a link that signs in the operator once, within a day.
func (a *Auth) OperatorLink(ctx context.Context, baseURL string) (string, error) {
	var secret string
	err := a.store.Update(ctx, func(tx *store.Tx) (err error) {
		secret, err = a.mint(ctx, tx, store.Credential{Kind: linkKind}, linkLife)
		return err
	})
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(baseURL, "/") + LinkPath + "?code=" + secret, nil
}

// OperatorHasSignedIn reports whether the operator has ever opened the dashboard.
func (a *Auth) OperatorHasSignedIn(ctx context.Context) (bool, error) {
	value, err := a.store.Value(ctx, operatorSignedIn)
	return value != "", err
}

// SignInWithLink spends a link's secret on a session for the operator. Links
// that were printed earlier and never opened are withdrawn with it.
func (a *Auth) SignInWithLink(ctx context.Context, w http.ResponseWriter, secret string) error {
	who, err := a.holder(ctx, linkKind, secret)
	if err != nil {
		return err
	}
	err = a.signIn(ctx, w, who, "with a link", func(tx *store.Tx) error {
		if err := tx.DeleteCredential(ctx, who.ID, who.credentialID); err != nil {
			return err
		}
		return revokeAll(ctx, tx, who, linkKind)
	})
	if errors.Is(err, store.ErrNotFound) {
		return ErrUnauthenticated
	}
	return err
}

// SignInWithAdminToken starts a session for the operator. A personal token will
// not do: a session can make more tokens, and would outlive its revocation.
func (a *Auth) SignInWithAdminToken(w http.ResponseWriter, r *http.Request, token string) error {
	if err := a.admin.check(sourceOf(r), strings.TrimSpace(token), false, a.store.Now()); err != nil {
		return err
	}
	return a.signIn(r.Context(), w, operator(), "with the admin token", func(*store.Tx) error { return nil })
}

// SignInMember starts a session for someone whom GitHub has identified, given the
// repositories that both they and the App can reach.
func (a *Auth) SignInMember(ctx context.Context, w http.ResponseWriter, user github.User, repos []github.UserRepository) error {
	var boardIDs []string
	for _, repo := range repos {
		if (repo.Permissions.Write || repo.Permissions.Admin) && a.engine.Allows(repo.Owner.Login) {
			if err := a.engine.AddBoard(ctx, repo.Repository, repo.Installation); err != nil {
				return err
			}
			boardIDs = append(boardIDs, strconv.FormatInt(repo.ID, 10))
		}
	}
	if user.ID == 0 || len(boardIDs) == 0 {
		return ErrNoRepository
	}
	return a.signIn(ctx, w, Principal{ID: user.ID, Login: user.Login}, "with GitHub", func(tx *store.Tx) error {
		return tx.SaveMember(ctx, user.ID, user.Login, boardIDs)
	})
}

func (a *Auth) signIn(ctx context.Context, w http.ResponseWriter, who Principal, how string, first func(*store.Tx) error) error {
	var secret string
	err := a.store.Update(ctx, func(tx *store.Tx) (err error) {
		if err := first(tx); err != nil {
			return err
		}
		if who.Operator {
			if err := tx.SetValue(ctx, operatorSignedIn, "yes"); err != nil {
				return err
			}
		}
		if secret, err = a.mint(ctx, tx, store.Credential{Kind: sessionKind, MemberID: who.ID}, sessionLife); err != nil {
			return err
		}
		return a.record(ctx, tx, who, "signed_in", how)
	})
	if err == nil {
		a.setCookie(w, sessionCookie, secret, sessionLife)
	}
	return err
}

// SignOut ends the principal's session, or all their sessions in every browser.
func (a *Auth) SignOut(ctx context.Context, w http.ResponseWriter, who Principal, everywhere bool) (err error) {
	if everywhere {
		err = a.store.Update(ctx, func(tx *store.Tx) error {
			return errors.Join(revokeAll(ctx, tx, who, sessionKind), a.record(ctx, tx, who, "signed_out", "everywhere"))
		})
	} else {
		err = a.Revoke(ctx, who, who.credentialID)
	}
	if err == nil {
		a.clearCookie(w, sessionCookie)
	}
	return err
}

func revokeAll(ctx context.Context, tx *store.Tx, who Principal, kind string) error {
	held, err := tx.Credentials(ctx, kind, who.ID)
	if err != nil {
		return err
	}
	for _, credential := range held {
		if err := tx.DeleteCredential(ctx, who.ID, credential.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
