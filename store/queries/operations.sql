-- name: DeleteServerValue :exec
DELETE FROM server_values WHERE name = $1;

-- name: ForgetRunJobs :exec
UPDATE runs SET job_id = 0 WHERE job_id <> 0;

-- name: EventBacklog :one
SELECT COUNT(*) AS depth, CAST(COALESCE(MIN(d.received_at), 0) AS BIGINT) AS oldest
FROM events e LEFT JOIN deliveries d ON d.guid = e.guid;

-- name: WriteBacklog :one
SELECT COUNT(*) AS depth, CAST(COALESCE(MIN(updated_at), 0) AS BIGINT) AS oldest,
       COUNT(CASE WHEN failures > 0 THEN 1 END) AS failing
FROM writes WHERE pending;

-- name: RunBacklog :one
SELECT COUNT(*) AS depth, CAST(COALESCE(MIN(created_at), 0) AS BIGINT) AS oldest,
       (SELECT COUNT(*) FROM runs WHERE lease_until > 0) AS running
FROM runs WHERE status = 'queued';

-- name: DeliveryBatchEnd :one
SELECT received_at FROM deliveries WHERE received_at > $1 ORDER BY received_at LIMIT 1 OFFSET $2;

-- name: PruneDeliveries :execrows
DELETE FROM deliveries
WHERE deliveries.received_at > @after AND deliveries.received_at <= @through
  AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.id = deliveries.task_id AND t.col IN ('need_input', 'in_progress'))
  AND NOT EXISTS (SELECT 1 FROM events e WHERE e.task_id = deliveries.task_id);

-- name: LogBatchEnd :one
SELECT at FROM run_logs WHERE at > $1 ORDER BY at LIMIT 1 OFFSET $2;

-- A log goes as a whole, once its last line is old.
-- name: PruneLogs :execrows
DELETE FROM run_logs
WHERE run_logs.at > @after AND run_logs.at <= @through
  AND (SELECT l.at FROM run_logs l WHERE l.run_id = run_logs.run_id ORDER BY l.n DESC LIMIT 1) <= @cutoff
  AND EXISTS (
    SELECT 1 FROM runs r JOIN tasks t ON t.id = r.task_id
    WHERE r.id = run_logs.run_id AND r.status NOT IN ('queued', 'running') AND r.lease_until = 0
      AND t.col NOT IN ('need_input', 'in_progress'));

-- name: AnyTaskDocHas :one
SELECT EXISTS (SELECT 1 FROM tasks WHERE REPLACE(doc, CAST(@fragment AS TEXT), '') <> doc);

-- name: PruneNode :execrows
DELETE FROM nodes WHERE name = $1 AND seen_at <= $2;

-- The value is the day on which the person's access was last confirmed.
-- name: PruneMaintainers :execrows
DELETE FROM server_values WHERE name LIKE 'maintainer:%' AND value < CAST(@day AS TEXT);

-- The first release kept no day.
-- name: DateMaintainers :exec
UPDATE server_values SET value = $1 WHERE name LIKE 'maintainer:%' AND value = 'yes';

-- name: PruneValuesOfRetiredBoards :execrows
DELETE FROM server_values
WHERE (server_values.name LIKE 'labels:%' OR server_values.name LIKE 'catchup:%')
  AND EXISTS (
    SELECT 1 FROM boards b WHERE b.status IN ('uninstalled', 'deleted')
      AND (server_values.name = 'labels:' || b.id AND b.status = 'deleted' OR server_values.name LIKE 'catchup:%:repo:' || b.id));
