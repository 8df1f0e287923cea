-- The exact image of each task's repository, beside the checkpoint that people get.

-- +goose Up
CREATE TABLE saves (
    task_id   TEXT NOT NULL REFERENCES tasks (id),
    board_id  TEXT NOT NULL REFERENCES boards (id),
    ledger    TEXT NOT NULL, -- the JSON of a worktree.Ledger
    image     BYTEA NOT NULL,
    set_aside BYTEA, -- the last image whose work could not be carried on whole
    saved_at  BIGINT NOT NULL,
    PRIMARY KEY (task_id, board_id)
);
