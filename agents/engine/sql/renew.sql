-- Locks runs in the order of their cases, as every other action does.
WITH held AS (
    SELECT id FROM agents_run
    WHERE id = ANY(%(ids)s::uuid[]) AND attempt = (%(attempts)s::int[])[array_position(%(ids)s::uuid[], id)]
      AND status || '' = 'running'  -- hides the partial index, which would be scanned whole
    ORDER BY case_id
    FOR NO KEY UPDATE
)
UPDATE agents_run SET lease_expires_at = %(now)s + lease
WHERE id = ANY(ARRAY(SELECT id FROM held))
RETURNING id, lease_expires_at
