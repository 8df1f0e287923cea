-- name: TasksAfter :many
SELECT * FROM tasks WHERE board_id = $1 AND number > $2 ORDER BY number LIMIT $3;

-- name: TasksInColumnAfter :many
SELECT * FROM tasks WHERE board_id = $1 AND col = $2 AND number > $3 ORDER BY number LIMIT $4;

-- name: QuestionsAfter :many
SELECT * FROM questions WHERE status = $1 AND id > $2 ORDER BY id LIMIT $3;

-- name: BoardQuestionsAfter :many
SELECT * FROM questions WHERE board_id = $1 AND status = $2 AND id > $3 ORDER BY id LIMIT $4;

-- name: RunQuestionsAfter :many
SELECT * FROM questions WHERE run_id = $1 AND id > $2 ORDER BY id LIMIT $3;

-- name: FirstEventsOfTask :many
SELECT * FROM events WHERE task_id = $1 ORDER BY n LIMIT $2;

-- name: TroubledWritesOfTask :many
SELECT doc, failures, problem, not_before, updated_at, pending FROM writes
WHERE task_id = $1 AND problem <> '' AND (pending OR given_up_at > 0) ORDER BY n LIMIT $2;
