-- +goose Up
-- When a write was first given up. Zero again once it is sent, dismissed or of
-- no more use; in the last two cases its problem stays, since it is still unsent.
ALTER TABLE writes ADD COLUMN given_up_at BIGINT NOT NULL DEFAULT 0;
UPDATE writes SET given_up_at = updated_at WHERE problem <> '' AND NOT pending;
CREATE INDEX given_up_writes ON writes (task_id) WHERE given_up_at > 0;
DROP INDEX troubled_writes;
CREATE INDEX troubled_writes ON writes (updated_at) WHERE problem <> '' AND (pending OR given_up_at > 0);

ALTER TABLE deliveries ADD COLUMN comment_link TEXT NOT NULL DEFAULT '';

-- Anyone can send a bad signature, so these are counted and not kept.
CREATE TABLE refused_deliveries (
    reason   TEXT PRIMARY KEY,
    times    BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at  BIGINT NOT NULL
);
