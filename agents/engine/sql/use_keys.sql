-- Sorted, so that two batches with keys in common wait for each other and do not deadlock.
INSERT INTO queues_casekey (digest, workspace_id, queue_id, case_id, data_digest)
SELECT digest, workspace_id, queue_id, case_id, data_digest
FROM json_populate_recordset(NULL::queues_casekey, %(keys)s::json)
ORDER BY digest
ON CONFLICT DO NOTHING
RETURNING case_id
