import django.db.models.deletion
from django.db import migrations, models

import core.clock
import core.fields
import core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("connections", "0001_initial"),
        ("queues", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trigger",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("slug", models.TextField()),
                ("kind", models.TextField()),
                ("stored_spec", core.fields.JsonTextField()),
                ("source", models.TextField()),
                ("enabled", models.BooleanField(default=True)),
                ("next_at", models.DateTimeField(null=True)),
                ("sealed_secret", models.TextField(default="")),
                ("secret_set_at", models.DateTimeField(null=True)),
                ("sealed_old_secret", models.TextField(default="")),
                ("old_secret_until", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="workspaces.membership",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connections.connection",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.queue"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MailCursor",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("place", models.TextField(default="")),
                ("validity", models.BigIntegerField(null=True)),
                ("last_uid", models.BigIntegerField(default=0)),
                ("found_until", models.BigIntegerField(default=0)),
                ("found_since", models.DateTimeField()),
                ("started_at", models.DateTimeField()),
                ("caught_up_at", models.DateTimeField(null=True)),
                ("begun_uid", models.BigIntegerField(null=True)),
                ("begun_times", models.PositiveIntegerField(default=0)),
                ("checked_at", models.DateTimeField(null=True)),
                ("trouble", models.TextField(default="")),
                ("failures", models.PositiveIntegerField(default=0)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
                (
                    "trigger",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cursor", to="triggers.trigger"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="LateReply",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("run_id", models.UUIDField()),
                ("receipt_id", models.UUIDField()),
                ("title", models.TextField()),
                ("cursor_id", models.UUIDField()),
                ("validity", models.BigIntegerField(null=True)),
                ("uid", models.BigIntegerField()),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="triggers.trigger"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Firing",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("outcome", models.TextField()),
                ("code", models.TextField()),
                ("title", models.TextField()),
                ("detail", models.TextField()),
                ("case_id", models.UUIDField(null=True)),
                ("times", models.PositiveBigIntegerField(default=1)),
                ("at", models.DateTimeField()),
                ("uid", models.BigIntegerField(null=True)),
                ("retry", models.BooleanField(default=False)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="triggers.trigger"
                    ),
                ),
            ],
            options={
                "verbose_name": "entry",
            },
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("case_id", models.UUIDField(null=True)),
                ("taker_id", models.UUIDField()),
                ("thread", models.UUIDField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("thread__isnull", False)), fields=["thread"], name="receipt_thread"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="trigger",
            index=models.Index(
                condition=models.Q(("next_at__isnull", False)), fields=["kind", "next_at"], name="trigger_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.UniqueConstraint(fields=("workspace", "slug"), name="trigger_slug_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("queue", None), ("agent__isnull", False)),
                    models.Q(
                        models.Q(("queue", None), _negated=True), models.Q(("agent__isnull", False), _negated=True)
                    ),
                    _connector="OR",
                ),
                name="trigger_has_one_target",
            ),
        ),
    ]
