-- A large session goes on here from transcripts.data, since a database driver copies each value several times.

-- +goose Up
CREATE TABLE transcript_parts (
    task_id TEXT NOT NULL,
    slot    TEXT NOT NULL,
    number  BIGINT NOT NULL, -- from 1
    version TEXT NOT NULL,
    data    BYTEA NOT NULL,
    PRIMARY KEY (task_id, slot, number),
    FOREIGN KEY (task_id, slot) REFERENCES transcripts (task_id, slot) ON DELETE CASCADE
);
