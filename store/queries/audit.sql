-- name: AddAuditEntry :exec
INSERT INTO audit (id, at, actor_id, actor, action, board_id, task_id, task, subject, old_value, new_value)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11);

-- name: AuditAfter :many
SELECT sqlc.embed(audit), COALESCE(boards.name, '') AS board FROM audit LEFT JOIN boards ON boards.id = audit.board_id
WHERE audit.id > @after AND (CAST(@all_boards AS BOOLEAN) OR audit.board_id = '' AND actor_id = @member_id
    OR audit.board_id <> '' AND CAST(@boards AS TEXT) LIKE '%,' || audit.board_id || ',%')
ORDER BY audit.id LIMIT @most;

-- name: AuditBefore :many
SELECT sqlc.embed(audit), COALESCE(boards.name, '') AS board FROM audit LEFT JOIN boards ON boards.id = audit.board_id
WHERE audit.id < @before AND (CAST(@all_boards AS BOOLEAN) OR audit.board_id = '' AND actor_id = @member_id
    OR audit.board_id <> '' AND CAST(@boards AS TEXT) LIKE '%,' || audit.board_id || ',%')
ORDER BY audit.id DESC LIMIT @most;
