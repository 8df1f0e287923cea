-- +goose Up
-- What tells one personal token from another. An older token gets its row when it is next used.
CREATE TABLE token_details (
    credential_id TEXT PRIMARY KEY REFERENCES credentials (id) ON DELETE CASCADE,
    starts_with   TEXT NOT NULL,
    request_key   TEXT UNIQUE,    -- of the form that made it, so that sending that again makes no other
    used_at       BIGINT NOT NULL -- zero until it is used
);

-- The agents that are installed on a node, as a JSON list. Empty until the node says.
ALTER TABLE nodes ADD COLUMN agents TEXT NOT NULL DEFAULT '';
