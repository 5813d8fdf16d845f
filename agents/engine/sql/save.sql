-- Writes what a Ledger gathered; the ledger holds every lock already. Updates look their values up by id and join
-- nothing, since a join planned on a small table would go on scanning it.
WITH new_cases AS (
    INSERT INTO queues_case SELECT * FROM json_populate_recordset(NULL::queues_case, %(new_cases)s::json)
), new_contents AS (
    INSERT INTO queues_casecontent
        (case_id, workspace_id, title, key, labels, correlation_id, parent_id, submitter_id, generation, data, search)
    SELECT case_id, workspace_id, title, key, labels, correlation_id, parent_id, submitter_id, generation, data,
           to_tsvector('simple', search)
    FROM json_to_recordset(%(new_contents)s::json) AS new (
        case_id uuid, workspace_id uuid, title text, key text, labels text[], correlation_id text, parent_id uuid,
        submitter_id uuid, generation int, data text, search text
    )
), cases AS (
    UPDATE queues_case AS kase
    SET (status, lane, version, position, updated_at, closed_at, agent_id, run_id, attempt, postponed_until,
         requested_until, postpones, handovers, losses, cause, reason, senders, blocked, turn, wake_on_signals,
         wake_on_children, woken_by, woken_by_signal, watched_by, added, withholds, urgent_signal, since, waited,
         attended, priority, due_at) = (
        SELECT status, lane, version, position, updated_at, closed_at, agent_id, run_id, attempt, postponed_until,
               requested_until, postpones, handovers, losses, cause, reason, senders, blocked, turn, wake_on_signals,
               wake_on_children, woken_by, woken_by_signal, watched_by, added, withholds, urgent_signal, since,
               waited, attended, priority, due_at
        FROM jsonb_populate_record(NULL::queues_case, %(cases)s::jsonb -> kase.id::text)
    )
    WHERE id = ANY(%(case_ids)s::uuid[])
), contents AS (
    UPDATE queues_casecontent AS content
    SET (title, labels, data, received, search) = (
        SELECT title, labels, data, coalesce(received, content.received, content.data), to_tsvector('simple', search)
        FROM jsonb_to_record(%(contents)s::jsonb -> content.case_id::text)
            AS new (title text, labels text[], data text, received text, search text)
    )
    WHERE case_id = ANY(%(content_ids)s::uuid[])
), runs AS (
    UPDATE agents_run AS run
    SET (status, ended_at, receipt) = (
        SELECT status, ended_at, coalesce(receipt, run.receipt)
        FROM jsonb_populate_record(NULL::agents_run, %(runs)s::jsonb -> run.id::text)
    )
    WHERE id = ANY(%(run_ids)s::uuid[])
), tallies AS (
    INSERT INTO tallies_tallychange (at, entries) SELECT %(now)s, %(tallies)s::text WHERE %(tallies)s::text IS NOT NULL
), events AS (
    INSERT INTO queues_event SELECT * FROM json_populate_recordset(NULL::queues_event, %(events)s::json)
)
INSERT INTO queues_countchange (workspace_id, queue_id, status, cases)
SELECT workspace_id, queue_id, status, cases FROM json_populate_recordset(NULL::queues_countchange, %(counts)s::json)
