-- name: SaveMember :exec
INSERT INTO members (id, login) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET login = excluded.login;

-- name: ForgetMemberBoards :exec
DELETE FROM member_boards WHERE member_id = $1;

-- name: AddMemberBoard :exec
INSERT INTO member_boards (member_id, board_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: MemberBoards :many
SELECT boards.* FROM member_boards JOIN boards ON boards.id = member_boards.board_id
WHERE member_id = $1 ORDER BY boards.created_at, boards.id;

-- name: HasMemberBoard :one
SELECT EXISTS (SELECT 1 FROM member_boards WHERE member_id = $1 AND board_id = $2);

-- name: InsertCredential :exec
INSERT INTO credentials (id, digest, kind, member_id, name, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: CredentialByDigest :one
SELECT sqlc.embed(credentials), COALESCE(members.login, '') AS login
FROM credentials LEFT JOIN members ON members.id = credentials.member_id
WHERE digest = $1 AND kind = $2 AND expires_at > $3;

-- name: CredentialsOfMember :many
SELECT * FROM credentials WHERE member_id = $1 AND kind = $2 AND expires_at > $3 ORDER BY id;

-- name: DeleteCredential :execrows
DELETE FROM credentials WHERE id = $1 AND member_id = $2;

-- name: DeleteExpiredCredentials :exec
DELETE FROM credentials WHERE expires_at <= $1;

-- name: RenameMember :exec
UPDATE members SET login = $2 WHERE id = $1;

-- name: InsertTokenDetails :execrows
INSERT INTO token_details (credential_id, starts_with, request_key, used_at) VALUES ($1, $2, $3, 0) ON CONFLICT DO NOTHING;

-- name: NoteTokenUse :exec
INSERT INTO token_details (credential_id, starts_with, used_at) VALUES ($1, $2, $3)
ON CONFLICT (credential_id) DO UPDATE SET used_at = excluded.used_at;

-- name: TokenDetailsOfMember :many
SELECT token_details.* FROM token_details JOIN credentials ON credentials.id = credential_id WHERE member_id = $1;
