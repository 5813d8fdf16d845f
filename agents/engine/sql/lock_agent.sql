-- The last column is read from before any wait for the lock, so it is only a hint.
SELECT live_revision_id, coalesce(paused_at, (SELECT suspended_at FROM workspaces_workspace WHERE id = workspace_id)),
       EXISTS (SELECT FROM agents_run WHERE agent_id = %(agent_id)s AND status = 'ready')
FROM agents_agent WHERE id = %(agent_id)s FOR NO KEY UPDATE
