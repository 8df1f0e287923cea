package store

import (
	"context"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Credential is a browser's session, a personal token or a sign-in link. Only a
// digest of its secret is kept.
type Credential struct {
	ID        string
	Kind      string
	MemberID  int64  // GitHub's id of its holder; zero for the operator
	Login     string // of that member; set only by [Store.Credential]
	Name      string
	CreatedAt time.Time
	ExpiresAt time.Time
}

func credentialFrom(row db.Credential) (Credential, error) {
	return Credential{
		ID: row.ID, Kind: row.Kind, MemberID: row.MemberID, Name: row.Name,
		CreatedAt: instant(row.CreatedAt), ExpiresAt: instant(row.ExpiresAt),
	}, nil
}

// Credential finds an unexpired credential by the digest of its secret.
func (r reader) Credential(ctx context.Context, kind, digest string) (Credential, error) {
	row, err := r.q.CredentialByDigest(ctx, db.CredentialByDigestParams{Digest: digest, Kind: kind, ExpiresAt: millis(r.now())})
	credential, err := one(row.Credential, err, credentialFrom)
	credential.Login = row.Login
	return credential, err
}

// Credentials returns someone's unexpired credentials of one kind, oldest first.
func (r reader) Credentials(ctx context.Context, kind string, memberID int64) ([]Credential, error) {
	rows, err := r.q.CredentialsOfMember(ctx, db.CredentialsOfMemberParams{MemberID: memberID, Kind: kind, ExpiresAt: millis(r.now())})
	return many(rows, err, credentialFrom)
}

// AddCredential stores a credential under a new id, and clears away expired ones.
func (tx *Tx) AddCredential(ctx context.Context, c Credential, digest string) error {
	now := millis(tx.now())
	if err := tx.q.DeleteExpiredCredentials(ctx, now); err != nil {
		return err
	}
	return tx.q.InsertCredential(ctx, db.InsertCredentialParams{
		ID: NewID(), Digest: digest, Kind: c.Kind, MemberID: c.MemberID, Name: c.Name, CreatedAt: now, ExpiresAt: millis(c.ExpiresAt),
	})
}

// DeleteCredential fails with ErrNotFound unless this call removed one of the member's own.
func (tx *Tx) DeleteCredential(ctx context.Context, memberID int64, id string) error {
	deleted, err := tx.q.DeleteCredential(ctx, db.DeleteCredentialParams{ID: id, MemberID: memberID})
	if err == nil && deleted == 0 {
		return ErrNotFound
	}
	return err
}

// SaveMember records who has signed in, and replaces the boards noted for them.
func (tx *Tx) SaveMember(ctx context.Context, id int64, login string, boardIDs []string) error {
	if err := tx.q.SaveMember(ctx, db.SaveMemberParams{ID: id, Login: login}); err != nil {
		return err
	}
	if err := tx.q.ForgetMemberBoards(ctx, id); err != nil {
		return err
	}
	for _, boardID := range boardIDs {
		if err := tx.AddMemberBoard(ctx, id, boardID); err != nil {
			return err
		}
	}
	return nil
}

// AddMemberBoard notes that a member was seen to have access to a board. That grants nothing.
func (tx *Tx) AddMemberBoard(ctx context.Context, memberID int64, boardID string) error {
	return tx.q.AddMemberBoard(ctx, db.AddMemberBoardParams{MemberID: memberID, BoardID: boardID})
}

// HasMemberBoard reports whether a board is noted for a member.
func (r reader) HasMemberBoard(ctx context.Context, memberID int64, boardID string) (bool, error) {
	return r.q.HasMemberBoard(ctx, db.HasMemberBoardParams{MemberID: memberID, BoardID: boardID})
}

// MemberBoards returns the boards noted for a member, oldest first.
func (r reader) MemberBoards(ctx context.Context, memberID int64) ([]resume.Board, error) {
	rows, err := r.q.MemberBoards(ctx, memberID)
	return r.boards(ctx, rows, err)
}
