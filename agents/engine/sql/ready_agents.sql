-- Agents that the dispatcher claims for, with a case or a run waiting and a slot free. Skipping from lane to lane costs one
-- index lookup for each lane that holds a case, however many cases wait and however many agents are idle.
WITH RECURSIVE lanes (lane) AS (
    SELECT '00000000-0000-0000-0000-000000000000'::uuid
    UNION ALL
    SELECT (SELECT lane FROM queues_case WHERE lane > lanes.lane ORDER BY lane LIMIT 1)
    FROM lanes WHERE lane IS NOT NULL
), resuming (agent_id) AS (
    SELECT '00000000-0000-0000-0000-000000000000'::uuid
    UNION ALL
    SELECT (SELECT agent_id FROM agents_run WHERE status = 'ready' AND agent_id > resuming.agent_id ORDER BY 1 LIMIT 1)
    FROM resuming WHERE agent_id IS NOT NULL
)
SELECT workspace_id, id, concurrency FROM agents_agent AS agent
WHERE id = ANY(ARRAY(
        SELECT coalesce((SELECT agent_id FROM agents_assignment WHERE queue_id = lane AND trigger), lane) FROM lanes
        WHERE (SELECT paused_at FROM queues_queue WHERE id = lane) IS NULL
        UNION ALL
        SELECT agent_id FROM resuming
    ))
  AND kind IN ('rules', 'model') AND live_revision_id IS NOT NULL AND paused_at IS NULL
  AND (SELECT suspended_at FROM workspaces_workspace WHERE id = workspace_id) IS NULL
  AND (not_before IS NULL OR not_before <= casework_now())
  AND concurrency > (SELECT count(*) FROM agents_run WHERE agent_id = agent.id AND status = 'running')
