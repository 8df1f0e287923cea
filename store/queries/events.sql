-- name: InsertDelivery :execrows
INSERT INTO deliveries (guid, event, action, board_id, task_id, sender, outcome, received_at, comment_link)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT DO NOTHING;

-- name: HasDelivery :one
SELECT EXISTS (SELECT 1 FROM deliveries WHERE guid = $1);

-- name: DeliveryTask :one
SELECT task_id FROM deliveries WHERE guid = $1;

-- name: SetDeliveryOutcome :exec
UPDATE deliveries SET outcome = $2 WHERE guid = $1;

-- name: HasWaitingEvent :one
SELECT EXISTS (SELECT 1 FROM events WHERE task_id = $1 AND NOT parked);

-- name: InsertEvent :exec
INSERT INTO events (task_id, n, guid, doc, due_at)
VALUES ($1, (SELECT COALESCE(MAX(e.n), 0) + 1 FROM events e WHERE e.task_id = $1), $2, $3, $4);

-- name: EventExists :one
SELECT EXISTS (SELECT 1 FROM events WHERE task_id = $1 AND n = $2 AND guid = $3);

-- name: NextEvent :one
SELECT * FROM events WHERE task_id = $1 AND NOT parked ORDER BY n LIMIT 1;

-- name: EventsOfTask :many
SELECT * FROM events WHERE task_id = $1 ORDER BY n;

-- name: DeleteEvent :execrows
DELETE FROM events WHERE task_id = $1 AND n = $2 AND guid = $3;

-- name: PostponeEvents :exec
UPDATE events SET due_at = $3, attempts = attempts + CASE WHEN n = $2 THEN 1 ELSE 0 END WHERE task_id = $1 AND NOT parked;

-- name: ParkEvent :exec
UPDATE events SET parked = TRUE, attempts = attempts + 1, due_at = $3 WHERE task_id = $1 AND n = $2;

-- name: TasksWithDueEvents :many
SELECT DISTINCT task_id FROM events WHERE due_at <= $1 LIMIT 200;

-- name: RearmEvents :execrows
UPDATE events SET parked = FALSE, due_at = @next WHERE task_id = @task_id AND due_at <= @now;
