-- The diff and the plan that people read beside a question or an approval. Each lasts as long as its save.

-- +goose Up
CREATE TABLE previews (
    task_id  TEXT NOT NULL,
    board_id TEXT NOT NULL,
    summary  TEXT NOT NULL, -- the JSON of a preview.Summary
    contents TEXT NOT NULL, -- the JSON of a preview.Contents
    PRIMARY KEY (task_id, board_id),
    FOREIGN KEY (task_id, board_id) REFERENCES saves (task_id, board_id) ON DELETE CASCADE
);
