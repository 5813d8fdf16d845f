-- The case that has each of these turns.
SELECT turn, id FROM queues_case WHERE turn = ANY(%(turns)s::uuid[]) AND turn IS NOT NULL AND blocked IS NULL
