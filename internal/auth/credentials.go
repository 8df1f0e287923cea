package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/store"
)

// The kinds of credential. A secret of one kind never works as another.
const (
	sessionKind = "session"
	tokenKind   = "token"
	linkKind    = "link"
)

const secretPrefix = "reprise_"

// Secrets are random and long, so a fast hash protects them.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (a *Auth) mint(ctx context.Context, tx *store.Tx, c store.Credential, life time.Duration) (string, error) {
	secret := secretPrefix + rand.Text()
	c.ExpiresAt = a.store.Now().Add(life)
	if err := tx.AddCredential(ctx, c, digest(secret)); err != nil {
		return "", fmt.Errorf("saving a %s: %w", c.Kind, err)
	}
	return secret, nil
}

// Revoke ends one of the principal's own tokens or sessions. If there is no such
// thing, there is nothing to do.
func (a *Auth) Revoke(ctx context.Context, who Principal, id string) error {
	err := a.store.Update(ctx, func(tx *store.Tx) error {
		tokens, err := tx.Credentials(ctx, tokenKind, who.ID)
		if err == nil {
			err = tx.DeleteCredential(ctx, who.ID, id)
		}
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(tokens, func(token store.Credential) bool { return token.ID == id }); i >= 0 {
			return a.record(ctx, tx, who, "token_revoked", tokens[i].Name)
		}
		return a.record(ctx, tx, who, "signed_out", "")
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
