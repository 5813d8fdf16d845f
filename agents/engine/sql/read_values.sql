-- As head_of_lane.sql reads them.
SELECT case_id, data::json ->> %(field)s::text FROM queues_casecontent WHERE case_id = ANY(%(ids)s::uuid[])
