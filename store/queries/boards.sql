-- name: Board :one
SELECT * FROM boards WHERE id = $1;

-- A name can pass from one repository to another; the present holder wins.
-- name: BoardByName :one
SELECT * FROM boards WHERE name_key = $1 ORDER BY (status = 'deleted'), named_at DESC LIMIT 1;

-- name: BoardByPrefix :one
SELECT * FROM boards WHERE repo_id = 0 AND prefix = $1;

-- name: Boards :many
SELECT * FROM boards ORDER BY created_at, id;

-- name: BoardsOfInstallation :many
SELECT * FROM boards WHERE installation_id = $1 ORDER BY id;

-- name: InsertBoard :execrows
INSERT INTO boards (id, name, name_key, named_at, repo_id, installation_id, status, prefix, remote, overrides, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '{}', $10)
ON CONFLICT DO NOTHING;

-- name: UpdateRepoBoard :exec
UPDATE boards SET name = $2, name_key = $3, named_at = $4, installation_id = $5, status = $6 WHERE id = $1;

-- name: LockBoard :one
UPDATE boards SET last_number = last_number WHERE id = $1 RETURNING overrides;

-- name: SetBoardOverrides :exec
UPDATE boards SET overrides = $2 WHERE id = $1;

-- name: NextTaskNumber :one
UPDATE boards SET last_number = last_number + 1 WHERE id = $1 RETURNING last_number;

-- name: AddSpending :exec
INSERT INTO spending (day, board_id, micro_usd, unpriced_tokens) VALUES ($1, $2, $3, $4)
ON CONFLICT (day, board_id) DO UPDATE
SET micro_usd = spending.micro_usd + excluded.micro_usd, unpriced_tokens = spending.unpriced_tokens + excluded.unpriced_tokens;

-- name: SpendingOfDay :one
SELECT CAST(COALESCE(SUM(micro_usd), 0) AS BIGINT) AS server_micro_usd,
       CAST(COALESCE(SUM(unpriced_tokens), 0) AS BIGINT) AS server_tokens,
       CAST(COALESCE(SUM(CASE WHEN board_id = $2 THEN micro_usd END), 0) AS BIGINT) AS board_micro_usd,
       CAST(COALESCE(SUM(CASE WHEN board_id = $2 THEN unpriced_tokens END), 0) AS BIGINT) AS board_tokens
FROM spending WHERE day = $1;

-- name: ServerValue :one
SELECT value FROM server_values WHERE name = $1;

-- name: SetServerValue :exec
INSERT INTO server_values (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: SetBoardRemote :exec
UPDATE boards SET remote = $2 WHERE id = $1 AND repo_id = 0;

-- name: HasBoardOnGitHub :one
SELECT EXISTS (SELECT 1 FROM boards WHERE repo_id <> 0 AND status IN ('active', 'archived'));

-- The candidates for resume.LimitsChanged, by the words of their reason for waiting.
-- name: TasksHeldByLimits :many
SELECT id FROM tasks
WHERE board_id = $1 AND col = 'need_input' AND (doc LIKE '%its budget of %' OR doc LIKE '%s daily cap of %')
ORDER BY updated_at, id;

-- name: SetNodeAgents :exec
UPDATE nodes SET agents = $2 WHERE name = $1;

-- name: NodeAgents :many
SELECT agents, seen_at FROM nodes WHERE agents <> '' ORDER BY seen_at DESC;
