-- A workspace's turn comes later the more runs it has under way, so one backlog cannot fill every runner.
WITH open_runs AS (
    SELECT id, lease_expires_at,
           row_number() OVER (PARTITION BY workspace_id ORDER BY lease_expires_at IS NULL, id) AS turn
    FROM agents_run WHERE status = 'running'
), free AS (
    SELECT id FROM agents_run
    WHERE id = ANY(ARRAY(SELECT id FROM open_runs WHERE lease_expires_at IS NULL ORDER BY turn, id LIMIT %(limit)s))
      AND lease_expires_at IS NULL AND status || '' = 'running'  -- hides the partial index, as in renew.sql
    FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE agents_run SET lease_expires_at = %(now)s + lease
WHERE id = ANY(ARRAY(SELECT id FROM free))
RETURNING id, attempt, case_id, revision_id
