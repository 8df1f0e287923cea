-- name: GivenUpWritesOfTask :many
SELECT * FROM writes WHERE task_id = $1 AND given_up_at > 0 ORDER BY n;

-- name: TasksWithGivenUpWrites :many
SELECT t.id, t.board_id, CAST(MIN(w.given_up_at) AS BIGINT) AS since
FROM writes w JOIN tasks t ON t.id = w.task_id
WHERE w.given_up_at > 0
GROUP BY t.id, t.board_id ORDER BY since, t.id;

-- name: DropGivenUpWrite :exec
UPDATE writes SET given_up_at = 0 WHERE task_id = $1 AND key = $2;

-- Its problem stands until the next try has ended.
-- name: RetryWrite :exec
UPDATE writes SET pending = TRUE, not_before = @now, due_at = @now WHERE task_id = @task_id AND key = @key AND NOT pending;

-- name: RetryWritesOfTask :exec
UPDATE writes SET pending = TRUE, not_before = @now, due_at = @now
WHERE task_id = @task_id AND given_up_at > 0 AND NOT pending AND key NOT LIKE 'notice:%';

-- name: RetryWritesOfBoard :exec
UPDATE writes SET pending = TRUE, not_before = @now, due_at = @now
WHERE given_up_at > 0 AND NOT pending AND key NOT LIKE 'notice:%'
  AND EXISTS (SELECT 1 FROM tasks t WHERE t.id = writes.task_id AND t.board_id = @board_id);
