-- Columns are in the order of CaseState.
SELECT id, workspace_id, queue_id, created_at, updated_at, position, priority, due_at, lane, status, version, agent_id,
       run_id, attempt, closed_at, postponed_until, requested_until, postpones, handovers, losses, cause, reason, senders
FROM queues_case
WHERE id = ANY(%(ids)s::uuid[])
ORDER BY id
FOR NO KEY UPDATE
