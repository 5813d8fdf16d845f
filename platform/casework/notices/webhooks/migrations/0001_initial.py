import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

import core.clock
import core.fields
import core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("slug", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[("signed", "Signed webhook"), ("slack", "Slack"), ("teams", "Microsoft Teams")]
                    ),
                ),
                ("sealed_url", models.TextField()),
                ("address", models.TextField()),
                ("sealed_secret", models.TextField(default="")),
                ("sealed_old_secret", models.TextField(default="")),
                ("old_secret_until", models.DateTimeField(null=True)),
                (
                    "event_types",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "queue_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("include_data", models.BooleanField(default=False)),
                ("off_at", models.DateTimeField(null=True)),
                ("off_reason", models.TextField(default="")),
                ("feed_position", models.BigIntegerField()),
                ("feed_case", models.UUIDField(default=uuid.UUID("00000000-0000-0000-0000-000000000000"))),
                ("feed_seq", models.IntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("quiet_until", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("failing_since", models.DateTimeField(null=True)),
                ("last_error", models.TextField(default="")),
                ("delivered_at", models.DateTimeField(null=True)),
                ("pace", models.PositiveIntegerField(default=0)),
                ("turn", models.UUIDField(null=True)),
                ("turn_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("created_at", models.DateTimeField()),
                ("event_id", models.UUIDField()),
                ("type", models.TextField()),
                ("queue_id", models.UUIDField(null=True)),
                ("case_id", models.UUIDField(null=True)),
                ("seq", models.IntegerField(null=True)),
                ("said", core.fields.JsonTextField(null=True)),
                ("size", models.IntegerField(db_default=0)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                        ],
                        db_default="pending",
                    ),
                ),
                ("attempts", models.IntegerField(db_default=0)),
                ("tries", core.fields.JsonTextField(null=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "webhook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="webhooks.webhook",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="webhook",
            constraint=models.UniqueConstraint(fields=("workspace", "slug"), name="webhook_slug_is_unique"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "id"], name="delivery_log"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "status", "id"], name="delivery_by_status"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("retry_at__isnull", False)), fields=["webhook", "retry_at"], name="delivery_retry"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("finished_at__isnull", False)), fields=["finished_at"], name="delivery_finished"
            ),
        ),
    ]
