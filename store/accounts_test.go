package store

import (
	"testing"
	"time"
)

func TestCredentialsExpireAndBelongToOneHolder(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.update(func(tx *Tx) error {
			check(tx.SaveMember(f.ctx, bigID, "alice", nil))
			check(tx.AddCredential(f.ctx, Credential{Kind: "session", ExpiresAt: dawn.Add(time.Minute)}, "brief"))
			return tx.AddCredential(f.ctx, Credential{Kind: "token", MemberID: bigID, Name: "laptop", ExpiresAt: dawn.Add(time.Hour)}, "lasting")
		})
		token := must(f.Credential(f.ctx, "token", "lasting"))
		equal(t, "the token", token, Credential{token.ID, "token", bigID, "alice", "laptop", dawn, dawn.Add(time.Hour)})
		equal(t, "the operator's login", must(f.Credential(f.ctx, "session", "brief")).Login, "")
		failsWith(t, "another kind", errOf(f.Credential(f.ctx, "session", "lasting")), ErrNotFound)

		f.pass(time.Minute)
		failsWith(t, "an expired session", errOf(f.Credential(f.ctx, "session", "brief")), ErrNotFound)
		equal(t, "sessions", len(must(f.Credentials(f.ctx, "session", 0))), 0)
		equal(t, "tokens", len(must(f.Credentials(f.ctx, "token", bigID))), 1)

		revoke := func(memberID int64) error {
			return f.Update(f.ctx, func(tx *Tx) error { return tx.DeleteCredential(f.ctx, memberID, token.ID) })
		}
		failsWith(t, "someone else revoking", revoke(7), ErrNotFound)
		check(revoke(bigID))
		failsWith(t, "a revoked token", errOf(f.Credential(f.ctx, "token", "lasting")), ErrNotFound)
	})
}

func TestSigningInAgainReplacesAMembersBoards(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.update(func(tx *Tx) error {
			return tx.SaveMember(f.ctx, bigID, "alice", []string{f.boardID, f.boardID, "not-yet-a-board"})
		})
		equal(t, "boards", len(must(f.MemberBoards(f.ctx, bigID))), 1)
		equal(t, "noted", must(f.HasMemberBoard(f.ctx, bigID, f.boardID)), true)
		f.update(func(tx *Tx) error { return tx.SaveMember(f.ctx, bigID, "alicia", nil) })
		equal(t, "still noted", must(f.HasMemberBoard(f.ctx, bigID, f.boardID)), false)
	})
}
