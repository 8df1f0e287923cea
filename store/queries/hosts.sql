-- name: HostsOfTask :many
SELECT host FROM allowed_hosts WHERE board_id = $1 AND (task_id = '' OR task_id = $2) AND NOT removed;

-- name: HostsOfBoard :many
SELECT * FROM allowed_hosts h
WHERE h.board_id = $1 AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.id = h.task_id AND t.col = 'done')
ORDER BY h.host, h.task_id;

-- name: AllowHost :exec
INSERT INTO allowed_hosts (board_id, task_id, host, source, task, added_by, added_at, removed) VALUES ($1, $2, $3, 'request', $4, $5, $6, FALSE)
ON CONFLICT (board_id, task_id, host) DO UPDATE
SET source = excluded.source, task = excluded.task, added_by = excluded.added_by, added_at = excluded.added_at, removed = FALSE;

-- name: LearnHost :execrows
INSERT INTO allowed_hosts (board_id, task_id, host, source, task, added_by, added_at, removed) VALUES ($1, '', $2, 'setup', $3, '', $4, FALSE)
ON CONFLICT DO NOTHING;

-- name: RemoveHost :execrows
UPDATE allowed_hosts SET removed = TRUE WHERE board_id = $1 AND task_id = $2 AND host = $3 AND NOT removed;
