-- Writes what a Ledger gathered; the ledger holds every lock already. "IS NOT DISTINCT FROM" makes the planner expect
-- one row, so that it looks each one up by id even when the table is small.
WITH new_cases AS (
    INSERT INTO queues_case SELECT * FROM json_populate_recordset(NULL::queues_case, %(new_cases)s::json)
), new_contents AS (
    INSERT INTO queues_casecontent (case_id, workspace_id, title, key, labels, correlation_id, parent_id, generation, data, search)
    SELECT case_id, workspace_id, title, key, labels, correlation_id, parent_id, generation, data, to_tsvector('simple', search)
    FROM json_to_recordset(%(new_contents)s::json) AS new (
        case_id uuid, workspace_id uuid, title text, key text, labels text[], correlation_id text, parent_id uuid,
        generation int, data text, search text
    )
), cases AS (
    UPDATE queues_case AS kase
    SET (status, version, position, updated_at, closed_at, agent_id, run_id, attempt, postponed_until, requested_until,
         postpones, handovers, losses, cause, reason, senders)
      = (new.status, new.version, new.position, new.updated_at, new.closed_at, new.agent_id, new.run_id, new.attempt,
         new.postponed_until, new.requested_until, new.postpones, new.handovers, new.losses, new.cause, new.reason,
         new.senders)
    FROM json_populate_recordset(NULL::queues_case, %(cases)s::json) AS new
    WHERE kase.id = new.id AND new.version IS NOT DISTINCT FROM new.version
), contents AS (
    UPDATE queues_casecontent AS content
    SET data = new.data, received = coalesce(content.received, content.data), search = to_tsvector('simple', new.search)
    FROM json_to_recordset(%(contents)s::json) AS new (case_id uuid, data text, search text)
    WHERE content.case_id = new.case_id AND new.case_id IS NOT DISTINCT FROM new.case_id
), runs AS (
    UPDATE agents_run AS run
    SET status = new.status, ended_at = new.ended_at, receipt = new.receipt
    FROM json_to_recordset(%(runs)s::json) AS new (id uuid, status text, ended_at timestamptz, receipt text)
    WHERE run.id = new.id AND new.id IS NOT DISTINCT FROM new.id
), events AS (
    INSERT INTO queues_event SELECT * FROM json_populate_recordset(NULL::queues_event, %(events)s::json)
)
INSERT INTO queues_countchange (workspace_id, queue_id, status, cases)
SELECT workspace_id, queue_id, status, cases FROM json_populate_recordset(NULL::queues_countchange, %(counts)s::json)
