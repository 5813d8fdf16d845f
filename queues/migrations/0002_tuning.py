from django.db import migrations

# Django cannot declare a key of two columns. This one keeps a case in its queue's workspace.
CASE_IN_QUEUE = """
ALTER TABLE queues_case ADD CONSTRAINT case_in_queue
FOREIGN KEY (queue_id, workspace_id) REFERENCES queues_queue (id, workspace_id)
"""

# Claims walk past dead index entries, so vacuum by their number, not by their share of a growing table.
VACUUM_SOON = "ALTER TABLE {} SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = {})"
VACUUM_AS_USUAL = "ALTER TABLE {} RESET (autovacuum_vacuum_scale_factor, autovacuum_vacuum_threshold)"


class Migration(migrations.Migration):
    dependencies = [("queues", "0001_initial")]
    operations = [
        migrations.RunSQL(CASE_IN_QUEUE, "ALTER TABLE queues_case DROP CONSTRAINT case_in_queue"),
        migrations.RunSQL(VACUUM_SOON.format("queues_case", 20_000), VACUUM_AS_USUAL.format("queues_case")),
        migrations.RunSQL(
            VACUUM_SOON.format("queues_countchange", 1_000), VACUUM_AS_USUAL.format("queues_countchange")
        ),
    ]
