-- +goose Up
-- A run that answers or reviews can be live beside one that works. Only one of them holds a lease.
ALTER TABLE runs ADD COLUMN aside BIGINT NOT NULL DEFAULT 0;
DROP INDEX one_live_run_per_task;
CREATE UNIQUE INDEX one_live_run_per_task ON runs (task_id, aside) WHERE status IN ('queued', 'running');
