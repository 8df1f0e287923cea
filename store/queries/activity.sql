-- The Activity page's lists, with all that a search of them looks at.

-- name: DeliveriesToSearch :many
SELECT sqlc.embed(d), COALESCE(t.title, '') AS title, COALESCE(t.number, 0) AS number, COALESCE(t.pull_number, 0) AS pull_number,
    COALESCE(b.name, '') AS board
FROM deliveries d LEFT JOIN tasks t ON t.id = d.task_id LEFT JOIN boards b ON b.id = d.board_id
WHERE (d.received_at, d.guid) < (CAST(@before_at AS BIGINT), CAST(@before_id AS TEXT) || '')
ORDER BY d.received_at DESC, d.guid DESC LIMIT @most;

-- name: TroubledWritesToSearch :many
SELECT sqlc.embed(w), t.title, t.number, t.pull_number, b.name AS board
FROM writes w JOIN tasks t ON t.id = w.task_id JOIN boards b ON b.id = t.board_id
WHERE w.problem <> '' AND (w.pending OR w.given_up_at > 0) AND (CAST(@task_id AS TEXT) = '' OR w.task_id = CAST(@task_id AS TEXT))
  AND (w.updated_at, w.task_id || w.key) < (CAST(@before_at AS BIGINT), CAST(@before_id AS TEXT) || '')
ORDER BY w.updated_at DESC, w.task_id || w.key DESC LIMIT @most;

-- A count starts afresh after a quiet time.
-- name: CountRefusedDeliveries :exec
INSERT INTO refused_deliveries (reason, times, first_at, last_at) VALUES (@reason, @times, @now, @now)
ON CONFLICT (reason) DO UPDATE
SET times = excluded.times + CASE WHEN refused_deliveries.last_at > @quiet_since THEN refused_deliveries.times ELSE 0 END,
    first_at = CASE WHEN refused_deliveries.last_at > @quiet_since THEN refused_deliveries.first_at ELSE excluded.first_at END,
    last_at = excluded.last_at;

-- name: RefusedDeliveries :many
SELECT * FROM refused_deliveries WHERE last_at > $1 ORDER BY last_at DESC;
