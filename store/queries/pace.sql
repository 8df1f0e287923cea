-- name: EarlierGitHubWrite :one
SELECT at FROM github_writes WHERE installation_id = $1 ORDER BY at DESC LIMIT 1 OFFSET $2;

-- name: AddGitHubWrite :exec
INSERT INTO github_writes (installation_id, at) VALUES ($1, $2);

-- name: PruneGitHubWrites :exec
DELETE FROM github_writes WHERE at < $1;
