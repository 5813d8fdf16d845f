-- Gives each freed turn to the first case in line for it. Nobody joins a line without locking the case that has its
-- turn, and the caller holds those locks.
UPDATE queues_case SET blocked = NULL, lane = coalesce(agent_id, queue_id)
WHERE id = ANY(ARRAY(
    SELECT first.id FROM unnest(%(turns)s::uuid[]) AS freed (turn), LATERAL (
        SELECT id FROM queues_case WHERE turn = freed.turn AND blocked = 'turn'
        ORDER BY priority, id LIMIT 1 FOR NO KEY UPDATE
    ) first
))
RETURNING lane
