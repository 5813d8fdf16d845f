-- Plans are cached, and one made on a small table would go on scanning it as it grows. Leave the planner only index
-- lookups. Plain index scans also mark dead entries as they pass, which bitmap scans do not.
SELECT casework_now(), casework_feed_position(pg_current_xact_id()),
       set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
       set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
       set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
       -- So that a frozen host does not keep its locks.
       set_config('idle_in_transaction_session_timeout', '60s', true)
