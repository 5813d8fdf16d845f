-- Columns are in the order of Content.
SELECT case_id, title, key, labels, correlation_id, parent_id, submitter_id, generation, data, received
FROM queues_casecontent
WHERE case_id = ANY(%(ids)s::uuid[])
