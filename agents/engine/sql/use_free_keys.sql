-- For keys that use_keys.sql found to be there but unused. It locks each one, whoever wins it.
INSERT INTO queues_casekey AS stored (digest, workspace_id, queue_id, case_id, data_digest)
SELECT digest, workspace_id, queue_id, case_id, data_digest
FROM json_populate_recordset(NULL::queues_casekey, %(keys)s::json)
ORDER BY digest
ON CONFLICT (digest) DO UPDATE SET case_id = excluded.case_id, data_digest = excluded.data_digest, noted_digest = NULL
WHERE stored.case_id IS NULL
RETURNING case_id
