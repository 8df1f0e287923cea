-- name: WantWrite :exec
INSERT INTO writes (task_id, key, n, doc, due_at, updated_at)
VALUES ($1, $2, (SELECT COALESCE(MAX(w.n), 0) + 1 FROM writes w WHERE w.task_id = $1), $3, $4, $5)
ON CONFLICT (task_id, key) DO UPDATE
SET doc = excluded.doc, version = writes.version + 1, pending = TRUE, not_before = 0, due_at = excluded.due_at, updated_at = excluded.updated_at;

-- name: NextWrite :one
SELECT key, lease_until FROM writes WHERE task_id = $1 AND pending AND not_before <= $2
ORDER BY lease_until DESC, n LIMIT 1;

-- name: ClaimWrite :one
UPDATE writes SET lease_until = @until, due_at = @until, claims = claims + 1
WHERE task_id = @task_id AND key = @key AND pending AND lease_until <= @now
RETURNING *;

-- A write that was wanted again while it was being sent stays pending.
-- name: SettleWrite :exec
UPDATE writes
SET pending = (version <> @version OR CAST(@retry_at AS BIGINT) > 0),
    not_before = CASE WHEN version = @version THEN CAST(@retry_at AS BIGINT) ELSE 0 END,
    due_at = CASE WHEN version = @version THEN CAST(@retry_at AS BIGINT) ELSE CAST(@due_at AS BIGINT) END,
    given_up_at = CASE WHEN CAST(@problem AS TEXT) = '' THEN 0
                       WHEN given_up_at = 0 AND CAST(@retry_at AS BIGINT) = 0 THEN CAST(@now AS BIGINT) ELSE given_up_at END,
    lease_until = 0, failures = @failures, remote_id = @remote_id, digest = @digest, problem = @problem, updated_at = @now
WHERE task_id = @task_id AND key = @key AND claims = @claims;

-- name: PostedComments :many
SELECT key, remote_id FROM writes WHERE task_id = $1 AND remote_id <> 0 AND NOT pending;

-- name: WriteUnsent :one
SELECT EXISTS (SELECT 1 FROM writes WHERE task_id = $1 AND key = $2 AND (pending OR problem <> ''));

-- name: TasksWithDueWrites :many
SELECT DISTINCT task_id FROM writes WHERE pending AND due_at <= $1 LIMIT 200;

-- name: RearmWrites :execrows
UPDATE writes SET due_at = @next WHERE task_id = @task_id AND pending AND due_at <= @now;
