-- The last column is read from before any wait for the lock, so it is only a hint.
SELECT live_revision_id, paused_at, EXISTS (SELECT FROM agents_run WHERE agent_id = %(agent_id)s AND status = 'ready')
FROM agents_agent WHERE id = %(agent_id)s FOR NO KEY UPDATE
