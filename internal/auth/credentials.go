package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// The kinds of credential. A secret of one kind never works as another.
const (
	sessionKind = "session"
	tokenKind   = "token"
	linkKind    = "link"
)

// Limits on personal tokens.
const (
	MaxTokenName = 60 // characters
	MaxTokenLife = 366 * 24 * time.Hour
	MaxTokens    = 20 // for each person
)

// Secrets are random and long, so a fast hash protects them.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (a *Auth) mint(ctx context.Context, tx *store.Tx, c store.Credential, life time.Duration) (string, error) {
	secret := "reprise_" + rand.Text()
	c.ExpiresAt = a.store.Now().Add(life)
	if err := tx.AddCredential(ctx, c, digest(secret)); err != nil {
		return "", fmt.Errorf("saving a %s: %w", c.Kind, err)
	}
	return secret, nil
}

// NewToken makes a personal token with its owner's reach, and returns its secret,
// which cannot be read again. A request that makes no sense is a *resume.Refusal.
func (a *Auth) NewToken(ctx context.Context, who Principal, name string, life time.Duration) (secret string, err error) {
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
		held, err := tx.Credentials(ctx, tokenKind, who.ID)
		if err != nil {
			return err
		}
		if len(held) >= MaxTokens {
			return &resume.Refusal{Kind: resume.Conflict, Message: fmt.Sprintf("You have %d tokens already. Revoke one first.", MaxTokens)}
		}
		secret, err = a.mint(ctx, tx, store.Credential{Kind: tokenKind, MemberID: who.ID, Name: name}, life)
		return err
	})
	return secret, err
}

// Tokens returns the principal's personal tokens, oldest first.
func (a *Auth) Tokens(ctx context.Context, who Principal) ([]store.Credential, error) {
	return a.store.Credentials(ctx, tokenKind, who.ID)
}

// Revoke ends one of the principal's own tokens or sessions. If there is no such
// thing, there is nothing to do.
func (a *Auth) Revoke(ctx context.Context, who Principal, id string) error {
	err := a.store.Update(ctx, func(tx *store.Tx) error { return tx.DeleteCredential(ctx, who.ID, id) })
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
