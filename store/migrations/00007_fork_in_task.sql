-- The fork's commit that a task's work builds on moves into the task, where the rules can see it.

-- +goose Up
UPDATE tasks
SET doc = replace(doc, '"work":{"slug":', '"work":{"fork":"' || (SELECT value FROM server_values WHERE name = 'fork:' || tasks.id) || '","slug":')
WHERE id IN (SELECT substr(name, 6) FROM server_values WHERE name LIKE 'fork:%');

DELETE FROM server_values WHERE name LIKE 'fork:%';
