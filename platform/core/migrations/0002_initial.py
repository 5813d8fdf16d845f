import datetime

from django.db import migrations, models

import core.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_clock"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("role", models.TextField(primary_key=True, serialize=False)),
                ("since", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="StoredReply",
            fields=[
                ("digest", models.BinaryField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("request_digest", models.BinaryField()),
                ("status", models.SmallIntegerField(default=0)),
                ("body", models.BinaryField(default=b"")),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BooleanField(default=True, primary_key=True, serialize=False)),
                ("clock_offset", models.DurationField(default=datetime.timedelta)),
                ("feed_offset", models.BigIntegerField(default=0)),
                ("web_url", models.TextField(default="")),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", True)), name="installation_is_single")
                ],
            },
        ),
    ]
