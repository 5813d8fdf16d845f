-- The last two columns are read from before any wait for the lock, so they are only hints.
SELECT live_revision_id, coalesce(paused_at, (SELECT suspended_at FROM workspaces_workspace WHERE id = workspace_id)),
       EXISTS (SELECT FROM agents_run WHERE agent_id = %(agent_id)s AND status = 'ready'),
       EXISTS (
           SELECT FROM queues_queue AS queue
           WHERE workspace_id = agent.workspace_id AND (one_at_a_time_by > '' OR turns_given_by > '') AND (
               (SELECT agent_id FROM agents_assignment WHERE queue_id = queue.id AND trigger) = agent.id
               OR (SELECT id FROM queues_case WHERE lane = agent.id ORDER BY priority, id LIMIT 1) IS NOT NULL
           )
       )
FROM agents_agent AS agent WHERE id = %(agent_id)s FOR NO KEY UPDATE
