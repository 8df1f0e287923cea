-- name: Checkpoint :one
SELECT head, tip, bundle FROM checkpoints WHERE task_id = $1 AND board_id = $2;

-- name: SaveCheckpoint :exec
INSERT INTO checkpoints (task_id, board_id, head, tip, bundle, saved_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (task_id, board_id) DO UPDATE
SET head = excluded.head, tip = excluded.tip, bundle = excluded.bundle, saved_at = excluded.saved_at;

-- name: DeleteCheckpoint :exec
DELETE FROM checkpoints WHERE task_id = $1 AND board_id = $2;

-- name: Transcript :one
SELECT version, data FROM transcripts WHERE task_id = $1 AND slot = $2 AND ref = $3;

-- name: SaveTranscript :exec
INSERT INTO transcripts (task_id, slot, ref, version, data, saved_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (task_id, slot) DO UPDATE
SET ref = excluded.ref, version = excluded.version, data = excluded.data, saved_at = excluded.saved_at;

-- name: CheckpointTip :one
SELECT tip FROM checkpoints WHERE task_id = $1 AND board_id = $2;

-- name: TranscriptVersion :one
SELECT version FROM transcripts WHERE task_id = $1 AND slot = $2 AND ref = $3;

-- name: TranscriptPart :one
SELECT data FROM transcript_parts WHERE task_id = $1 AND slot = $2 AND number = $3 AND version = $4;

-- name: AddTranscriptPart :exec
INSERT INTO transcript_parts (task_id, slot, number, version, data) VALUES ($1, $2, $3, $4, $5);

-- name: DeleteTranscriptParts :exec
DELETE FROM transcript_parts WHERE task_id = $1 AND slot = $2;
