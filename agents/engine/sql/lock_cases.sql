-- Columns are in the order of CaseState.
SELECT id, workspace_id, queue_id, created_at, updated_at, position, priority, status, version, attempt, postpones,
       handovers, losses, senders, due_at, lane, agent_id, run_id, closed_at, postponed_until, requested_until, cause,
       reason, blocked, turn, wake_on_signals, wake_on_children, woken_by, woken_by_signal, watched_by, added,
       withholds, urgent_signal, since, waited, attended
FROM queues_case
WHERE id = ANY(%(ids)s::uuid[])
ORDER BY id
FOR NO KEY UPDATE
