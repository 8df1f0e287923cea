-- name: Task :one
SELECT * FROM tasks WHERE id = $1;

-- name: TaskByNumber :one
SELECT * FROM tasks WHERE board_id = $1 AND number = $2;

-- name: TaskByPull :one
SELECT * FROM tasks WHERE board_id = $1 AND pull_number = $2 AND pull_number > 0 LIMIT 1;

-- name: TaskByBranch :one
SELECT * FROM tasks WHERE board_id = $1 AND pull_branch = $2 AND pull_branch <> '' LIMIT 1;

-- name: TaskIDsInColumn :many
SELECT id FROM tasks WHERE board_id = $1 AND col = $2 ORDER BY id;

-- name: LockTask :one
UPDATE tasks SET text_at = text_at WHERE id = $1 RETURNING *;

-- name: InsertTask :execrows
INSERT INTO tasks (id, board_id, number, is_pull, title, body, text_at, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)
ON CONFLICT DO NOTHING;

-- name: SetTaskText :exec
UPDATE tasks SET title = $2, body = $3, text_at = $4 WHERE id = $1;

-- name: SaveTask :exec
UPDATE tasks SET board_id = $2, number = $3, col = $4, seq = $5, pull_number = $6, pull_branch = $7, doc = $8, updated_at = $9
WHERE id = $1;

-- name: DeleteUnusedTask :execrows
DELETE FROM tasks WHERE tasks.id = $1
  AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.task_id = $1)
  AND NOT EXISTS (SELECT 1 FROM questions WHERE questions.task_id = $1)
  AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE checkpoints.task_id = $1)
  AND NOT EXISTS (SELECT 1 FROM saves WHERE saves.task_id = $1)
  AND NOT EXISTS (SELECT 1 FROM transcripts WHERE transcripts.task_id = $1);

-- name: LeavePlace :exec
INSERT INTO former_places (board_id, number, task_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: TaskByFormerPlace :one
SELECT tasks.* FROM former_places p JOIN tasks ON tasks.id = p.task_id WHERE p.board_id = $1 AND p.number = $2;

-- name: MoveRuns :exec
UPDATE runs SET board_id = $2 WHERE task_id = $1;

-- name: MoveQuestions :exec
UPDATE questions SET board_id = $2 WHERE task_id = $1;

-- name: History :many
SELECT doc FROM history WHERE task_id = $1 ORDER BY n;

-- name: AddHistory :exec
INSERT INTO history (task_id, n, doc)
VALUES ($1, (SELECT COALESCE(MAX(h.n), 0) + 1 FROM history h WHERE h.task_id = $1), $2);
