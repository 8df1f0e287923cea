-- name: SaveLedger :one
SELECT ledger FROM saves WHERE task_id = $1 AND board_id = $2;

-- name: SaveImage :one
SELECT image FROM saves WHERE task_id = $1 AND board_id = $2;

-- name: PutSave :exec
INSERT INTO saves (task_id, board_id, ledger, image, saved_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (task_id, board_id) DO UPDATE SET ledger = excluded.ledger, image = excluded.image, saved_at = excluded.saved_at;

-- name: PutSaveLedger :exec
UPDATE saves SET ledger = $3 WHERE task_id = $1 AND board_id = $2;

-- name: SetSaveAside :exec
UPDATE saves SET set_aside = image WHERE task_id = $1 AND board_id = $2;

-- name: DeleteSave :exec
DELETE FROM saves WHERE task_id = $1 AND board_id = $2;
