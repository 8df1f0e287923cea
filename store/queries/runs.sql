-- name: Run :one
SELECT * FROM runs WHERE id = $1;

-- name: RunsOfTask :many
SELECT * FROM runs WHERE task_id = $1 ORDER BY n;

-- name: OpenRuns :many
SELECT * FROM runs WHERE task_id = $1 AND (status IN ('queued', 'running') OR lease_until > 0) ORDER BY n;

-- name: LeasedRuns :many
SELECT * FROM runs WHERE lease_until > 0 ORDER BY lease_until;

-- name: ProgressOfOthers :many
SELECT board_id, progress FROM runs WHERE lease_until > 0 AND task_id <> $1;

-- name: CountLeasedRuns :one
SELECT COUNT(*) FROM runs WHERE lease_until > 0 AND board_id = $1;

-- name: SaveRun :exec
INSERT INTO runs (id, task_id, board_id, n, status, epoch, lease_until, progress, doc, created_at, aside)
VALUES ($1, $2, $3, (SELECT COALESCE(MAX(r.n), 0) + 1 FROM runs r WHERE r.task_id = $2), $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (id) DO UPDATE
SET status = excluded.status, epoch = excluded.epoch, lease_until = excluded.lease_until, progress = excluded.progress, doc = excluded.doc;

-- name: RenewLease :one
UPDATE runs SET lease_until = $3, progress = $4 WHERE id = $1 AND epoch = $2 AND lease_until > 0 RETURNING *;

-- name: SetRunJob :exec
UPDATE runs SET job_id = $2, due_at = $3 WHERE id = $1;

-- name: DueRuns :many
SELECT id, job_id FROM runs WHERE status = 'queued' AND job_id <> 0 AND due_at <= $1 ORDER BY due_at LIMIT 200;

-- name: PostponeDueRun :execrows
UPDATE runs SET due_at = @next WHERE id = @id AND status = 'queued' AND job_id = @job_id AND due_at <= @now;

-- name: BoardsWithWaitingRuns :many
SELECT DISTINCT board_id FROM runs WHERE status = 'queued' AND job_id = 0 AND due_at <= $1;

-- name: WaitingRuns :many
SELECT id FROM runs WHERE status = 'queued' AND job_id = 0 AND due_at <= $1 AND board_id = $2 ORDER BY created_at, id LIMIT 200;

-- Those that hold a lease, and older queued ones that are not parked.
-- name: CountRunsAhead :one
SELECT CAST(
    (SELECT COUNT(*) FROM runs l WHERE l.lease_until > 0 AND l.board_id = @board_id)
  + (SELECT COUNT(*) FROM runs q
     WHERE q.status = 'queued' AND q.board_id = @board_id AND (q.job_id <> 0 OR q.due_at <= @now)
       AND (q.created_at < @created_at OR (q.created_at = @created_at AND q.id < @id)))
AS BIGINT);

-- name: LastLogLine :one
SELECT CAST(COALESCE(MAX(n), 0) AS BIGINT) FROM run_logs WHERE run_id = $1;

-- name: AddLogLine :exec
INSERT INTO run_logs (run_id, n, at, kind, text) VALUES ($1, $2, $3, $4, $5);

-- name: TrimLog :exec
DELETE FROM run_logs WHERE run_id = $1 AND n <= $2;

-- name: LogLines :many
SELECT n, at, kind, text FROM run_logs WHERE run_id = $1 AND n > $2 ORDER BY n LIMIT $3;

-- name: SeeNode :exec
INSERT INTO nodes (name, host, size, sandbox, seen_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (name) DO UPDATE SET host = excluded.host, size = excluded.size, sandbox = excluded.sandbox, seen_at = excluded.seen_at;

-- name: Nodes :many
SELECT * FROM nodes ORDER BY name;
