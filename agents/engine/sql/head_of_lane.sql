-- The next cases in a lane, each with its value of the field that `fields` names for its queue, if it has no turn yet.
SELECT id, queue_id, priority, CASE WHEN turn IS NULL AND %(fields)s::jsonb ? queue_id::text THEN (
    SELECT data::json ->> (%(fields)s::jsonb ->> queue_id::text) FROM queues_casecontent WHERE case_id = kase.id
) END
FROM queues_case AS kase
WHERE lane = %(lane)s::uuid AND (priority, id) > (%(priority)s::smallint, %(after)s::uuid)
  AND queue_id <> ALL(%(closed)s::uuid[])
ORDER BY priority, id
LIMIT %(limit)s
