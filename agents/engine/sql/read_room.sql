-- Columns are in the order of Limits.
SELECT workspace_id, name, due_in, max_backlog,
       (SELECT max_open_cases FROM workspaces_workspace WHERE id = workspace_id)
FROM queues_queue WHERE id = %(queue_id)s::uuid
