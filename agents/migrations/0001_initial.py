import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import core.clock
import core.fields
import core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("queues", "0001_initial"),
        ("workspaces", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("slug", models.TextField()),
                ("restricted", models.BooleanField(default=False)),
                ("name", models.TextField()),
                ("kind", models.TextField()),
                ("concurrency", models.PositiveIntegerField()),
                ("paused_at", models.DateTimeField(null=True)),
                ("paused_reason", models.TextField(default="")),
                ("failures_in_a_row", models.PositiveIntegerField(default=0)),
                ("not_before", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": ("view", "work", "manage"),
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("number", models.PositiveIntegerField()),
                ("kind", models.TextField()),
                ("spec", core.fields.JsonTextField()),
                ("author", models.TextField()),
                ("source", models.TextField(default="file")),
                ("published_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="agents.agent"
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
        migrations.AddField(
            model_name="agent",
            name="live_revision",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.revision"
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("case_id", models.UUIDField()),
                ("user_id", models.UUIDField(null=True)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("lease", models.DurationField()),
                ("attempt", models.IntegerField()),
                ("status", models.TextField()),
                ("receipt", core.fields.JsonTextField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="agents.revision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Request",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("case_id", models.UUIDField(db_index=True)),
                ("step", models.PositiveIntegerField(null=True)),
                ("ending", core.fields.JsonTextField(null=True)),
                ("kind", models.TextField()),
                ("status", models.TextField(default="open")),
                ("title", models.TextField()),
                ("reasons", core.fields.JsonTextField(default=dict)),
                ("connection", models.TextField(default="")),
                ("tool", models.TextField(default="")),
                ("arguments", core.fields.JsonTextField(default=dict)),
                ("schema", core.fields.JsonTextField(default=dict)),
                (
                    "pinned",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "choices",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("policy", core.fields.JsonTextField()),
                ("addressees", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                (
                    "excluded_user_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("deadline_at", models.DateTimeField()),
                ("chase_at", models.DateTimeField(null=True)),
                ("escalated_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("answer", models.TextField(default="")),
                ("answered_by", models.TextField(default="")),
                (
                    "agent",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"),
                ),
                (
                    "queue",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.queue"),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="requests", to="agents.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("case_id", models.UUIDField(db_index=True)),
                ("step", models.PositiveIntegerField()),
                ("connection", models.TextField()),
                ("tool", models.TextField()),
                ("read_only", models.BooleanField()),
                ("asked", core.fields.JsonTextField()),
                ("arguments", core.fields.JsonTextField()),
                ("idempotency_key", models.UUIDField()),
                ("status", models.TextField()),
                ("result", core.fields.JsonTextField(null=True)),
                ("error", models.TextField(default="")),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.request"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="agents.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Starts",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "agent_id", "total", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("workspace_id", models.UUIDField()),
                ("total", models.BigIntegerField()),
                ("runs", models.IntegerField()),
                ("at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("case_id", models.UUIDField(db_index=True)),
                ("number", models.PositiveIntegerField()),
                ("attempt", models.PositiveIntegerField()),
                ("kind", models.TextField()),
                ("content", core.fields.JsonTextField()),
                ("memo", models.TextField(default="")),
                ("worked", models.FloatField(default=0)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=9, max_digits=18, null=True)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="agents.run",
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
            name="Usage",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "workspace_id",
                        "month",
                        "agent_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("workspace_id", models.UUIDField()),
                ("month", models.DateField()),
                ("tokens", models.BigIntegerField()),
                ("cost", models.DecimalField(decimal_places=9, max_digits=18)),
                (
                    "agent",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgentTeamShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.agent")),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
            ],
            options={
                "abstract": False,
                "unique_together": {("group", "permission", "content_object")},
            },
        ),
        migrations.CreateModel(
            name="AgentUserShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.agent")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
                "unique_together": {("user", "permission", "content_object")},
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("role", models.TextField()),
                ("trigger", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="assignments", to="agents.agent"
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="assignments", to="queues.queue"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("trigger", True)), fields=("queue",), name="one_trigger_per_queue"
                    ),
                    models.UniqueConstraint(fields=("agent", "queue"), name="producer_or_consumer"),
                    models.CheckConstraint(
                        condition=models.Q(("trigger", False), ("role", "consumer"), _connector="OR"),
                        name="only_consumers_trigger",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("slug", models.TextField()),
                ("title", models.TextField()),
                ("text", models.TextField()),
                ("source", models.TextField()),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "slug"), name="document_slug_is_unique")],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("version", models.PositiveIntegerField()),
                ("user_id", models.UUIDField()),
                ("seat_user_id", models.UUIDField()),
                ("actor", models.TextField()),
                ("decision", models.TextField()),
                ("comment", models.TextField(default="")),
                ("shown", core.fields.JsonTextField()),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="agents.request",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["request", "id"], name="decision_list")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("decision", "approve")),
                        fields=("request", "version", "user_id"),
                        name="one_approval_per_person",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("decision", "approve")),
                        fields=("request", "version", "seat_user_id"),
                        name="one_approval_per_seat",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="revision_number_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("published_at", None)), fields=("agent",), name="one_draft_per_agent"
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("workspace", "slug"), name="agent_slug_is_unique"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("status", "running")), fields=["agent"], name="run_slots"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("ended_at__isnull", False)), fields=["agent", "status", "id"], name="run_list"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("status", "ready")), fields=["agent", "id"], name="run_line"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("case_id",), name="one_open_run_per_case"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status__in", ["running", "waiting", "ready"]), ("ended_at", None)),
                    models.Q(
                        models.Q(("status__in", ["running", "waiting", "ready"]), _negated=True),
                        models.Q(("ended_at", None), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="open_run_has_not_ended",
            ),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(fields=["workspace", "status", "id"], name="request_list"),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(
                condition=models.Q(("chase_at__isnull", False)), fields=["chase_at"], name="request_chase"
            ),
        ),
        migrations.AddConstraint(
            model_name="request",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "open")), fields=("run",), name="one_open_request_per_run"
            ),
        ),
        migrations.AddConstraint(
            model_name="request",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "open"), ("closed_at", None)),
                    models.Q(models.Q(("status", "open"), _negated=True), models.Q(("closed_at", None), _negated=True)),
                    _connector="OR",
                ),
                name="open_request_is_not_closed",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(condition=models.Q(("tool", "send_mail")), fields=["idempotency_key"], name="call_mail"),
        ),
        migrations.AddIndex(
            model_name="starts",
            index=models.Index(fields=["agent", "at", "total"], name="starts_window"),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("run", "number"), name="step_number_is_unique"),
        ),
    ]
