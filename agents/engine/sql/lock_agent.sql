SELECT live_revision_id FROM agents_agent WHERE id = %(agent_id)s FOR NO KEY UPDATE
