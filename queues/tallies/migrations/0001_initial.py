from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="TallyChange",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("entries", core.fields.JsonTextField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "queue_id",
                        "span",
                        "start",
                        "by_id",
                        "measure",
                        "part",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("workspace_id", models.UUIDField()),
                ("queue_id", models.UUIDField()),
                ("span", models.TextField()),
                ("start", models.DateTimeField()),
                ("by_id", models.UUIDField()),
                ("measure", models.TextField()),
                ("part", models.TextField()),
                ("amount", models.FloatField()),
            ],
            options={
                "indexes": [models.Index(fields=["span", "start"], name="tally_age")],
            },
        ),
    ]
