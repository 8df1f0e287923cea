-- Who may use the dashboard and the API.

-- +goose Up
CREATE TABLE members (
    id    BIGINT PRIMARY KEY, -- GitHub's
    login TEXT NOT NULL
);

-- Where a member was last seen to have write access. It grants nothing: it says
-- which repositories are worth asking GitHub about. The board may not exist yet.
CREATE TABLE member_boards (
    member_id BIGINT NOT NULL REFERENCES members (id),
    board_id  TEXT NOT NULL,
    PRIMARY KEY (member_id, board_id)
);

CREATE TABLE credentials (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    member_id  BIGINT NOT NULL, -- zero for the operator
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX credentials_by_member ON credentials (member_id, id);
CREATE INDEX credentials_by_expiry ON credentials (expires_at);
