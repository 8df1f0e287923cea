package auth

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Limits on personal tokens.
const (
	MaxTokenName = 60 // characters
	MaxTokenLife = 366 * 24 * time.Hour
	MaxTokens    = 20 // for each person
)

const (
	shownOfToken = len(secretPrefix) + 4
	useGrain     = time.Minute // of a token's last use
)

// ErrTokenMade is the error of a request for a token that has been met before.
var ErrTokenMade = errors.New("this request has made its token already")

// NewToken makes a personal token with its owner's reach, and returns its secret,
// which cannot be read again. A request that makes no sense is a *resume.Refusal.
// One that may be repeated is known again by its key, if it has one.
func (a *Auth) NewToken(ctx context.Context, who Principal, name string, life time.Duration, key string) (secret string, err error) {
	if who.personal { // its offspring would outlive its revocation
		return "", &resume.Refusal{Kind: resume.Forbidden, Message: "A personal token cannot make another. Sign in to the dashboard."}
	}
	name = strings.TrimSpace(name)
	if name == "" || utf8.RuneCountInString(name) > MaxTokenName {
		return "", &resume.Refusal{Kind: resume.Invalid, Message: fmt.Sprintf("Give the token a name of 1 to %d characters.", MaxTokenName)}
	}
	if life <= 0 || life > MaxTokenLife {
		return "", &resume.Refusal{Kind: resume.Invalid, Message: "A token must expire within a year."}
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		if secret, err = a.mint(ctx, tx, store.Credential{Kind: tokenKind, MemberID: who.ID, Name: name}, life); err != nil {
			return err
		}
		made, err := tx.Credential(ctx, tokenKind, digest(secret))
		if err != nil {
			return err
		}
		added, err := db.Of(tx).InsertTokenDetails(ctx, db.InsertTokenDetailsParams{
			CredentialID: made.ID, StartsWith: secret[:shownOfToken], RequestKey: sql.NullString{String: digest(fmt.Sprint(who.ID, " ", key)), Valid: key != ""},
		})
		if err != nil {
			return err
		}
		if added == 0 {
			return ErrTokenMade
		}
		held, err := tx.Credentials(ctx, tokenKind, who.ID)
		if len(held) > MaxTokens {
			return &resume.Refusal{Kind: resume.Conflict, Message: fmt.Sprintf("You have %d tokens already. Revoke one first.", MaxTokens)}
		}
		return errors.Join(err, a.record(ctx, tx, who, "token_created", name+", until "+made.ExpiresAt.Format(time.DateOnly)))
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// A Token is a personal token, as its owner is shown it.
type Token struct {
	store.Credential
	StartsWith string    // empty for one from the first release, until it is next used
	UsedAt     time.Time // zero if it has not been
}

// Tokens returns the principal's personal tokens, oldest first.
func (a *Auth) Tokens(ctx context.Context, who Principal) (tokens []Token, err error) {
	held, heldErr := a.store.Credentials(ctx, tokenKind, who.ID)
	details, detailsErr := db.Of(a.store).TokenDetailsOfMember(ctx, who.ID)
	for _, credential := range held {
		token := Token{Credential: credential}
		if i := slices.IndexFunc(details, func(d db.TokenDetail) bool { return d.CredentialID == credential.ID }); i >= 0 {
			token.StartsWith = details[i].StartsWith
			if at := details[i].UsedAt; at != 0 {
				token.UsedAt = time.UnixMilli(at)
			}
		}
		tokens = append(tokens, token)
	}
	return tokens, errors.Join(heldErr, detailsErr)
}

func (a *Auth) noteUse(ctx context.Context, id, secret string) {
	now := a.store.Now()
	if last, noted := a.used.Load(id); noted && now.Sub(last.(time.Time)) < useGrain {
		return
	}
	a.used.Store(id, now)
	// A database that takes no writes is no reason to refuse a request that reads.
	_ = a.store.Update(ctx, func(tx *store.Tx) error {
		return db.Of(tx).NoteTokenUse(ctx, db.NoteTokenUseParams{CredentialID: id, StartsWith: secret[:shownOfToken], UsedAt: now.UnixMilli()})
	})
}
