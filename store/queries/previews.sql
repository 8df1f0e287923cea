-- name: PreviewSummary :one
SELECT summary FROM previews WHERE task_id = $1 AND board_id = $2;

-- name: Preview :one
SELECT summary, contents FROM previews WHERE task_id = $1 AND board_id = $2;

-- name: PutPreview :exec
INSERT INTO previews (task_id, board_id, summary, contents) VALUES ($1, $2, $3, $4)
ON CONFLICT (task_id, board_id) DO UPDATE SET summary = excluded.summary, contents = excluded.contents;
