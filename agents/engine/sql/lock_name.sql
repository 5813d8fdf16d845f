-- A lock on something that has no row of its own, held until the transaction ends.
SELECT FROM pg_advisory_xact_lock(hashtextextended(%(name)s, 0))
