-- name: AnswersBefore :many
SELECT q.id, q.task_id, q.doc, t.number, t.title FROM questions q JOIN tasks t ON t.id = q.task_id
WHERE q.board_id = @board_id AND q.status = 'answered' AND q.id < @before ORDER BY q.id DESC LIMIT @most;

-- name: RewriteAnswer :exec
UPDATE questions SET doc = @doc WHERE id = @id AND status = 'answered';
