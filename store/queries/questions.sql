-- name: Question :one
SELECT * FROM questions WHERE id = $1;

-- name: PendingQuestion :one
SELECT * FROM questions WHERE task_id = $1 AND status = 'pending';

-- name: QuestionsOfTask :many
SELECT * FROM questions WHERE task_id = $1 ORDER BY created_at, id;

-- name: TasksWithDueQuestions :many
SELECT task_id FROM questions WHERE due_at > 0 AND due_at <= $1 ORDER BY due_at LIMIT 200;

-- name: SaveQuestion :exec
INSERT INTO questions (id, task_id, board_id, run_id, agent, status, due_at, doc, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, due_at = excluded.due_at, doc = excluded.doc;
