-- +goose Up
-- The last hour's writes to GitHub, by which all nodes keep one pace.
CREATE TABLE github_writes (
    installation_id BIGINT NOT NULL,
    at              BIGINT NOT NULL
);
CREATE INDEX github_writes_by_age ON github_writes (installation_id, at);
