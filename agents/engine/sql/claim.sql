-- The caller holds the agent's lock, so the count of its runs can only fall.
WITH room AS (
    SELECT greatest(least(%(concurrency)s::int - count(*), cardinality(%(run_ids)s::uuid[])), 0) AS slots
    FROM agents_run WHERE agent_id = %(agent_id)s AND status = 'running'
), queues AS (
    SELECT %(barred)s::uuid[] || ARRAY(
               SELECT id FROM queues_queue WHERE workspace_id = %(workspace_id)s::uuid AND paused_at IS NOT NULL
           ) AS closed,
           ARRAY(
               SELECT id FROM queues_queue WHERE workspace_id = %(workspace_id)s::uuid AND one_at_a_time_by > ''
           ) AS taking_turns
), lanes AS (
    SELECT %(agent_id)s::uuid AS lane
    UNION ALL
    SELECT queue_id FROM agents_assignment
    WHERE agent_id = %(agent_id)s AND trigger AND queue_id <> ALL((SELECT closed FROM queues)::uuid[])
), candidates AS (
    SELECT waiting.* FROM lanes, LATERAL (
        SELECT id, priority, losses FROM queues_case
        WHERE lane = lanes.lane AND queue_id <> ALL((SELECT closed FROM queues)::uuid[])
          AND (turn IS NOT NULL OR queue_id <> ALL((SELECT taking_turns FROM queues)::uuid[]))
        ORDER BY priority, id
        LIMIT (SELECT slots FROM room)
        FOR NO KEY UPDATE SKIP LOCKED
    ) waiting
    ORDER BY priority, id
    LIMIT (SELECT slots FROM room)
), chosen AS (
    SELECT array_agg(id ORDER BY place) AS ids
    FROM (
        SELECT id, row_number() OVER line AS place, max(losses) OVER line AS losses_so_far
        FROM candidates WINDOW line AS (ORDER BY priority, id ROWS UNBOUNDED PRECEDING)
    ) numbered
    -- A case that was lost before goes alone, so that if it is the culprit it takes no others with it.
    WHERE place = 1 OR losses_so_far = 0 OR NOT %(evaluated_here)s
), claimed AS (
    UPDATE queues_case
    SET status = 'in_progress', lane = NULL, agent_id = %(agent_id)s, attempt = 1, version = version + 1,
        run_id = (%(run_ids)s::uuid[])[array_position((SELECT ids FROM chosen), id)],
        since = %(now)s, waited = date_part('epoch', %(now)s - coalesce(since, created_at)),
        position = greatest(position, %(position)s), updated_at = greatest(updated_at, %(now)s)
    WHERE id = ANY((SELECT ids FROM chosen)::uuid[])
    RETURNING *
), runs AS (
    INSERT INTO agents_run
        (id, workspace_id, agent_id, revision_id, case_id, user_id, started_at, lease, lease_expires_at, attempt, status)
    SELECT run_id, workspace_id, agent_id, %(revision_id)s, id, %(user_id)s::uuid, updated_at, %(lease)s,
           %(lease_expires_at)s::timestamptz, attempt, 'running'
    FROM claimed
), events AS (
    INSERT INTO queues_event (case_id, seq, workspace_id, agent_id, run_id, position, at, type, detail, actor, user_id)
    SELECT id, version, workspace_id, agent_id, run_id, position, updated_at, 'run.started', %(detail)s,
           %(actor)s::text, %(user_id)s::uuid
    FROM claimed
), counts AS (
    INSERT INTO queues_countchange (workspace_id, queue_id, status, cases)
    SELECT workspace_id, queue_id, change.status, count(*) * sign
    FROM claimed, (VALUES ('pending', -1), ('in_progress', 1)) change (status, sign)
    GROUP BY workspace_id, queue_id, change.status, sign
)
-- Columns are in the order of Claimed, then of Content.
SELECT run_id, id, queue_id, priority, postpones, handovers, senders[cardinality(senders)], content.*
FROM claimed LEFT JOIN LATERAL (
    SELECT case_id, title, key, labels, correlation_id, parent_id, submitter_id, generation, data
    FROM queues_casecontent WHERE case_id = claimed.id AND %(evaluated_here)s LIMIT 1
) content ON true
ORDER BY priority, id
