-- One schema for SQLite and PostgreSQL. Times are Unix milliseconds, and zero
-- is "never". A doc column holds the JSON of a type in package resume; whatever
-- a query filters on has a column of its own.

-- +goose Up
CREATE TABLE boards (
    id              TEXT PRIMARY KEY,
    name            TEXT NOT NULL,
    name_key        TEXT NOT NULL, -- lower case
    named_at        BIGINT NOT NULL,
    repo_id         BIGINT NOT NULL, -- zero on a local board
    installation_id BIGINT NOT NULL,
    status          TEXT NOT NULL,
    prefix          TEXT NOT NULL,
    remote          TEXT NOT NULL,
    overrides       TEXT NOT NULL,
    last_number     BIGINT NOT NULL DEFAULT 0,
    created_at      BIGINT NOT NULL
);
CREATE INDEX boards_by_name ON boards (name_key);
CREATE INDEX boards_by_installation ON boards (installation_id);
CREATE UNIQUE INDEX local_board_names ON boards (name_key) WHERE repo_id = 0;
CREATE UNIQUE INDEX local_board_prefixes ON boards (prefix) WHERE repo_id = 0;

CREATE TABLE tasks (
    id          TEXT PRIMARY KEY,
    board_id    TEXT NOT NULL REFERENCES boards (id),
    number      BIGINT NOT NULL,
    is_pull     BOOLEAN NOT NULL,
    title       TEXT NOT NULL,
    body        TEXT NOT NULL,
    text_at     BIGINT NOT NULL, -- of the payload that title and body came from
    col         TEXT NOT NULL DEFAULT 'todo',
    seq         BIGINT NOT NULL DEFAULT 0,
    pull_number BIGINT NOT NULL DEFAULT 0,
    pull_branch TEXT NOT NULL DEFAULT '',
    doc         TEXT NOT NULL DEFAULT '{}',
    created_at  BIGINT NOT NULL,
    updated_at  BIGINT NOT NULL,
    UNIQUE (board_id, number)
);
CREATE INDEX tasks_by_column ON tasks (board_id, col, updated_at, id);
CREATE INDEX tasks_by_column_number ON tasks (board_id, col, number);
CREATE INDEX tasks_by_pull ON tasks (board_id, pull_number) WHERE pull_number > 0;
CREATE INDEX tasks_by_branch ON tasks (board_id, pull_branch) WHERE pull_branch <> '';

-- Where a transferred task used to be. Events from there may still arrive.
CREATE TABLE former_places (
    board_id TEXT NOT NULL REFERENCES boards (id),
    number   BIGINT NOT NULL,
    task_id  TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    PRIMARY KEY (board_id, number)
);

-- A task's record: a row for each version of each comment.
CREATE TABLE comments (
    task_id     TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    seq         BIGINT NOT NULL,
    key         TEXT NOT NULL,
    replaced_by BIGINT NOT NULL DEFAULT 0, -- the seq of the next version
    doc         TEXT NOT NULL, -- empty once the comment is deleted
    PRIMARY KEY (task_id, seq)
);
-- GitHub's ids rise, so with the key first a commit's new entries share a page.
CREATE INDEX comments_by_key ON comments (key, task_id);

CREATE TABLE handled_comments (
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    key     TEXT NOT NULL,
    PRIMARY KEY (task_id, key)
);

CREATE TABLE history (
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    n       BIGINT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (task_id, n)
);

CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    task_id     TEXT NOT NULL REFERENCES tasks (id),
    board_id    TEXT NOT NULL REFERENCES boards (id),
    n           BIGINT NOT NULL, -- its place among the task's runs
    status      TEXT NOT NULL,
    epoch       BIGINT NOT NULL,
    lease_until BIGINT NOT NULL,
    progress    TEXT NOT NULL,
    doc         TEXT NOT NULL,
    job_id      BIGINT NOT NULL DEFAULT 0, -- the River job of a queued run
    due_at      BIGINT NOT NULL DEFAULT 0, -- when to check that the job is still there
    created_at  BIGINT NOT NULL,
    UNIQUE (task_id, n)
);
CREATE UNIQUE INDEX one_live_run_per_task ON runs (task_id) WHERE status IN ('queued', 'running');
CREATE INDEX leased_runs ON runs (lease_until) WHERE lease_until > 0;
CREATE INDEX queued_runs ON runs (due_at) WHERE status = 'queued';

CREATE TABLE run_logs (
    run_id TEXT NOT NULL REFERENCES runs (id),
    n      BIGINT NOT NULL,
    at     BIGINT NOT NULL,
    kind   TEXT NOT NULL,
    text   TEXT NOT NULL,
    PRIMARY KEY (run_id, n)
);
CREATE INDEX run_logs_by_age ON run_logs (at);

CREATE TABLE questions (
    id         TEXT PRIMARY KEY,
    task_id    TEXT NOT NULL REFERENCES tasks (id),
    board_id   TEXT NOT NULL REFERENCES boards (id),
    run_id     TEXT NOT NULL,
    agent      TEXT NOT NULL,
    status     TEXT NOT NULL,
    due_at     BIGINT NOT NULL,
    doc        TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX one_pending_question_per_task ON questions (task_id) WHERE status = 'pending';
CREATE INDEX questions_by_task ON questions (task_id, id);
CREATE INDEX questions_by_run ON questions (run_id, id);
CREATE INDEX questions_by_agent ON questions (agent, id);
CREATE INDEX questions_by_board ON questions (board_id, status, id);
CREATE INDEX questions_by_status ON questions (status, id);
CREATE INDEX due_questions ON questions (due_at) WHERE due_at > 0;

CREATE TABLE checkpoints (
    task_id  TEXT NOT NULL REFERENCES tasks (id),
    board_id TEXT NOT NULL REFERENCES boards (id), -- a transferred task leaves its commits behind
    head     TEXT NOT NULL,
    tip      TEXT NOT NULL,
    bundle   BYTEA,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (task_id, board_id)
);

CREATE TABLE transcripts (
    task_id  TEXT NOT NULL REFERENCES tasks (id),
    slot     TEXT NOT NULL,
    ref      TEXT NOT NULL,
    version  TEXT NOT NULL,
    data     BYTEA NOT NULL,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (task_id, slot)
);

CREATE TABLE spending (
    day             BIGINT NOT NULL, -- since 1970, UTC
    board_id        TEXT NOT NULL REFERENCES boards (id),
    micro_usd       BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, board_id)
);

CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    event       TEXT NOT NULL,
    action      TEXT NOT NULL,
    board_id    TEXT NOT NULL,
    task_id     TEXT NOT NULL,
    sender      TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);
CREATE INDEX deliveries_by_task ON deliveries (task_id, received_at);

-- Activities that wait for a decision. A row is deleted with its decision.
CREATE TABLE events (
    task_id  TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    n        BIGINT NOT NULL,
    guid     TEXT NOT NULL,
    doc      TEXT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    parked   BOOLEAN NOT NULL DEFAULT FALSE, -- later events may overtake it until it is due
    due_at   BIGINT NOT NULL, -- when to give the task another job
    PRIMARY KEY (task_id, n)
);
CREATE INDEX due_events ON events (due_at);

-- The outbox. A row outlives its sending, to remember the comment that it made.
CREATE TABLE writes (
    task_id     TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    key         TEXT NOT NULL,
    n           BIGINT NOT NULL,
    doc         TEXT NOT NULL,
    version     BIGINT NOT NULL DEFAULT 1, -- rises when more is wanted
    pending     BOOLEAN NOT NULL DEFAULT TRUE,
    not_before  BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT NOT NULL DEFAULT 0,
    due_at      BIGINT NOT NULL, -- when to give the task another job
    claims      BIGINT NOT NULL DEFAULT 0,
    failures    BIGINT NOT NULL DEFAULT 0, -- in a row
    remote_id   BIGINT NOT NULL DEFAULT 0,
    digest      TEXT NOT NULL DEFAULT '', -- of what was last sent
    problem     TEXT NOT NULL DEFAULT '',
    updated_at  BIGINT NOT NULL,
    PRIMARY KEY (task_id, key)
);
CREATE INDEX due_writes ON writes (due_at) WHERE pending;
CREATE INDEX troubled_writes ON writes (updated_at) WHERE problem <> '';

CREATE TABLE nodes (
    name    TEXT PRIMARY KEY,
    host    TEXT NOT NULL,
    size    BIGINT NOT NULL,
    sandbox TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);

CREATE TABLE server_values (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
