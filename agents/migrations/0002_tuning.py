from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]
    operations = [
        # Counting an agent's slots walks past the dead entries of ended runs.
        migrations.RunSQL(
            "ALTER TABLE agents_run SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 20000)",
            "ALTER TABLE agents_run RESET (autovacuum_vacuum_scale_factor, autovacuum_vacuum_threshold)",
        )
    ]
