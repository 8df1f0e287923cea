-- The hosts that a board's agents may connect to, beside the operator's.

-- +goose Up
CREATE TABLE allowed_hosts (
    board_id TEXT NOT NULL REFERENCES boards (id),
    task_id  TEXT NOT NULL, -- empty for the whole board
    host     TEXT NOT NULL,
    source   TEXT NOT NULL, -- setup or request
    task     TEXT NOT NULL, -- the name of the one in which it was used or asked for
    added_by TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    removed  BOOLEAN NOT NULL, -- the row stays, so that no setup brings it back
    PRIMARY KEY (board_id, task_id, host)
);
