-- The bill, and the record of who did what. Days count from 1970, in UTC.

-- +goose Up
-- What a run used of one model on one day, and what came of it.
CREATE TABLE run_usage (
    run_id          TEXT NOT NULL REFERENCES runs (id),
    day             BIGINT NOT NULL,
    model           TEXT NOT NULL,
    board_id        TEXT NOT NULL REFERENCES boards (id), -- that paid; a transfer does not change it
    task_id         TEXT NOT NULL REFERENCES tasks (id),
    agent           TEXT NOT NULL,
    person_id       BIGINT NOT NULL, -- who asked; zero for the operator
    person          TEXT NOT NULL,
    input_tokens    BIGINT NOT NULL,
    cached_tokens   BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    micro_usd       BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    pull_requests   BIGINT NOT NULL,
    merged          BIGINT NOT NULL,
    PRIMARY KEY (run_id, day, model)
);
CREATE INDEX run_usage_by_task ON run_usage (task_id);
CREATE INDEX merges_by_day ON run_usage (day) WHERE merged > 0;

-- Sums of the above, so that no report reads more rows for more runs.
CREATE TABLE usage_totals (
    grouping_by     TEXT NOT NULL,
    days            BIGINT NOT NULL, -- how many it covers
    day             BIGINT NOT NULL, -- the first
    board_id        TEXT NOT NULL REFERENCES boards (id),
    key             TEXT NOT NULL,
    runs            BIGINT NOT NULL,
    input_tokens    BIGINT NOT NULL,
    cached_tokens   BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    micro_usd       BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    pull_requests   BIGINT NOT NULL,
    merged          BIGINT NOT NULL,
    answers         BIGINT NOT NULL,
    waited_ms       BIGINT NOT NULL, -- by the questions that got them
    PRIMARY KEY (grouping_by, days, day, board_id, key)
);

-- No query changes or deletes a row.
CREATE TABLE audit (
    id        TEXT PRIMARY KEY, -- starts with the time
    at        BIGINT NOT NULL,
    actor_id  BIGINT NOT NULL, -- GitHub's; zero for the operator
    actor     TEXT NOT NULL,
    action    TEXT NOT NULL,
    board_id  TEXT NOT NULL, -- empty for what concerns an account or the server
    task_id   TEXT NOT NULL,
    task      TEXT NOT NULL, -- its name at the time
    subject   TEXT NOT NULL,
    old_value TEXT NOT NULL,
    new_value TEXT NOT NULL
);

-- What is stored already is carried over by store/carryover.go.
INSERT INTO server_values (name, value) SELECT 'carry_over_after', '0' WHERE EXISTS (SELECT 1 FROM tasks);
