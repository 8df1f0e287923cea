-- Every list here is one short walk along an index, and every count stops at a
-- cap, so that a page costs the same however much waits. Only a search reads on.

-- name: InboxSize :one
SELECT COUNT(*) FROM (SELECT 1 FROM questions WHERE status = 'pending' LIMIT @most) AS capped;

-- name: InboxSizeOfBoard :one
SELECT COUNT(*) FROM (SELECT 1 FROM questions WHERE board_id = @board_id AND status = 'pending' LIMIT @most) AS capped;

-- Appending nothing drops the cast's affinity, with which SQLite would seek by the time alone.
-- name: ColumnPage :many
SELECT * FROM tasks
WHERE board_id = @board_id AND col = @col AND (updated_at, id) < (CAST(@before_at AS BIGINT), CAST(@before_id AS TEXT) || '')
ORDER BY updated_at DESC, id DESC LIMIT @most;

-- name: ColumnTitles :many
SELECT id, number, title, updated_at FROM tasks
WHERE board_id = @board_id AND col = @col AND (updated_at, id) < (CAST(@before_at AS BIGINT), CAST(@before_id AS TEXT) || '')
ORDER BY updated_at DESC, id DESC LIMIT @most;

-- name: TasksNumbered :many
SELECT own.id FROM tasks own WHERE own.board_id = @board_id AND own.number = @number
UNION
SELECT opener.id FROM tasks opener WHERE opener.board_id = @board_id AND opener.pull_number = @number AND opener.pull_number > 0;

-- name: ColumnSize :one
SELECT COUNT(*) FROM (SELECT 1 FROM tasks WHERE board_id = @board_id AND col = @col LIMIT @most) AS capped;

-- name: QueuedRunsPage :many
SELECT * FROM runs WHERE status = 'queued' ORDER BY due_at LIMIT @most;

-- name: DeliveryPage :many
SELECT * FROM deliveries
WHERE (received_at, guid) < (CAST(@before_at AS BIGINT), CAST(@before_id AS TEXT) || '')
ORDER BY received_at DESC, guid DESC LIMIT @most;

-- name: DeliveryPageOfTask :many
SELECT * FROM deliveries
WHERE task_id = @task_id AND (received_at, guid) < (CAST(@before_at AS BIGINT), CAST(@before_id AS TEXT) || '')
ORDER BY received_at DESC, guid DESC LIMIT @most;

-- name: StuckWritesPage :many
SELECT * FROM writes WHERE problem <> '' AND (pending OR given_up_at > 0) ORDER BY updated_at DESC LIMIT @most;
