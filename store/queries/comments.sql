-- name: TaskSeq :one
SELECT seq FROM tasks WHERE id = $1;

-- name: SetTaskSeq :exec
UPDATE tasks SET seq = $2 WHERE id = $1;

-- name: LatestVersion :one
SELECT seq, doc FROM comments WHERE task_id = $1 AND key = $2 AND replaced_by = 0;

-- name: InsertComment :exec
INSERT INTO comments (task_id, seq, key, doc) VALUES ($1, $2, $3, $4);

-- name: ReplaceVersion :exec
UPDATE comments SET replaced_by = $3 WHERE task_id = $1 AND seq = $2;

-- name: SetVersion :exec
UPDATE comments SET doc = $3 WHERE task_id = $1 AND seq = $2;

-- name: EraseComment :execrows
UPDATE comments SET doc = '' WHERE task_id = $1 AND key = $2;

-- The newest entries of the record as it stood at a given seq.
-- name: Record :many
SELECT seq, doc FROM comments
WHERE task_id = @task_id AND seq > @after AND seq <= @through AND (replaced_by = 0 OR replaced_by > @through) AND doc <> ''
ORDER BY seq DESC LIMIT @most;

-- name: CommentHandled :one
SELECT EXISTS (SELECT 1 FROM handled_comments WHERE task_id = $1 AND key = $2);

-- name: MarkHandled :exec
INSERT INTO handled_comments (task_id, key) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- The newest versions of comments, replaced ones included.
-- name: CommentVersions :many
SELECT seq, doc FROM comments WHERE task_id = @task_id AND doc <> '' AND key NOT LIKE 'note:%' ORDER BY seq DESC LIMIT @most;
