-- name: AddRunUsage :exec
INSERT INTO run_usage (run_id, day, model, board_id, task_id, agent, person_id, person,
    input_tokens, cached_tokens, output_tokens, micro_usd, unpriced_tokens, pull_requests, merged)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
ON CONFLICT (run_id, day, model) DO UPDATE SET
    input_tokens = run_usage.input_tokens + excluded.input_tokens,
    cached_tokens = run_usage.cached_tokens + excluded.cached_tokens,
    output_tokens = run_usage.output_tokens + excluded.output_tokens,
    micro_usd = run_usage.micro_usd + excluded.micro_usd,
    unpriced_tokens = run_usage.unpriced_tokens + excluded.unpriced_tokens,
    pull_requests = run_usage.pull_requests + excluded.pull_requests,
    merged = run_usage.merged + excluded.merged;

-- name: UsageOfTask :many
SELECT run_usage.* FROM run_usage JOIN runs ON runs.id = run_usage.run_id
WHERE run_usage.task_id = $1 ORDER BY runs.n, run_usage.micro_usd, run_usage.output_tokens;

-- name: AddUsageTotal :exec
INSERT INTO usage_totals (grouping_by, days, day, board_id, key,
    runs, input_tokens, cached_tokens, output_tokens, micro_usd, unpriced_tokens, pull_requests, merged, answers, waited_ms)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
ON CONFLICT (grouping_by, days, day, board_id, key) DO UPDATE SET
    runs = usage_totals.runs + excluded.runs,
    input_tokens = usage_totals.input_tokens + excluded.input_tokens,
    cached_tokens = usage_totals.cached_tokens + excluded.cached_tokens,
    output_tokens = usage_totals.output_tokens + excluded.output_tokens,
    micro_usd = usage_totals.micro_usd + excluded.micro_usd,
    unpriced_tokens = usage_totals.unpriced_tokens + excluded.unpriced_tokens,
    pull_requests = usage_totals.pull_requests + excluded.pull_requests,
    merged = usage_totals.merged + excluded.merged,
    answers = usage_totals.answers + excluded.answers,
    waited_ms = usage_totals.waited_ms + excluded.waited_ms;

-- name: UsageTotals :many
SELECT key, CAST(SUM(runs) AS BIGINT) AS runs,
    CAST(SUM(input_tokens) AS BIGINT) AS input_tokens, CAST(SUM(cached_tokens) AS BIGINT) AS cached_tokens,
    CAST(SUM(output_tokens) AS BIGINT) AS output_tokens, CAST(SUM(micro_usd) AS BIGINT) AS micro_usd,
    CAST(SUM(unpriced_tokens) AS BIGINT) AS unpriced_tokens, CAST(SUM(pull_requests) AS BIGINT) AS pull_requests,
    CAST(SUM(merged) AS BIGINT) AS merged, CAST(SUM(answers) AS BIGINT) AS answers, CAST(SUM(waited_ms) AS BIGINT) AS waited_ms
FROM usage_totals
WHERE grouping_by = @grouping_by AND days = @days AND day >= @from_day AND day < @before_day
    AND (CAST(@all_boards AS BOOLEAN) OR CAST(@boards AS TEXT) LIKE '%,' || board_id || ',%')
GROUP BY key;

-- name: LatestMerges :many
SELECT task_id, day FROM run_usage
WHERE merged > 0 AND day >= @from_day AND day < @before_day
    AND (CAST(@all_boards AS BOOLEAN) OR CAST(@boards AS TEXT) LIKE '%,' || board_id || ',%')
ORDER BY day DESC, run_id DESC LIMIT @most;

-- name: TasksByID :many
SELECT * FROM tasks WHERE id > $1 ORDER BY id LIMIT $2;
