import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.lookups
from django.conf import settings
from django.db import migrations, models

import core.clock
import core.fields
import core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("workspaces", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="CaseKey",
            fields=[
                ("digest", models.UUIDField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("queue_id", models.UUIDField()),
                ("case_id", models.UUIDField(null=True)),
                ("data_digest", models.UUIDField(null=True)),
                ("noted_digest", models.UUIDField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Count",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "queue_id", "status", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("workspace_id", models.UUIDField()),
                ("queue_id", models.UUIDField()),
                ("status", models.TextField()),
                ("cases", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="CountChange",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("queue_id", models.UUIDField(db_index=True)),
                ("status", models.TextField()),
                ("cases", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="CaseSignal",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("queue_id", models.UUIDField()),
                ("case_id", models.UUIDField(db_index=True, null=True)),
                ("key_digest", models.UUIDField(null=True)),
                ("at", models.DateTimeField()),
                ("name", models.TextField()),
                ("data", core.fields.JsonTextField()),
                ("size", models.IntegerField()),
                ("sender", models.TextField()),
                ("spent", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("case_id", None)), fields=["queue_id", "key_digest"], name="signal_early"
                    ),
                    models.Index(condition=models.Q(("case_id", None)), fields=["at"], name="signal_expiry"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "case_id", "seq", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("case_id", models.UUIDField()),
                ("workspace_id", models.UUIDField()),
                ("agent_id", models.UUIDField(null=True)),
                ("run_id", models.UUIDField(null=True)),
                ("user_id", models.UUIDField(null=True)),
                ("position", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                ("seq", models.IntegerField()),
                ("type", models.TextField()),
                ("actor", models.TextField(null=True)),
                ("detail", core.fields.JsonTextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["workspace_id", "position"], name="event_feed"),
                    models.Index(
                        condition=models.Q(
                            ("type__startswith", "request."),
                            ("type__startswith", "agent."),
                            ("type__in", ["case.commented", "input.failed", "run.left_over"]),
                            _connector="OR",
                        ),
                        fields=["position"],
                        name="event_notable",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("slug", models.TextField()),
                ("restricted", models.BooleanField(default=False)),
                ("name", models.TextField()),
                ("max_postpones", models.PositiveIntegerField(default=25)),
                ("max_handovers", models.PositiveIntegerField(default=10)),
                ("max_tokens", models.BigIntegerField(null=True)),
                ("max_cost", models.DecimalField(decimal_places=6, max_digits=18, null=True)),
                ("schema", core.fields.JsonTextField(null=True)),
                ("schema_edited", models.BooleanField(db_default=False)),
                ("paused_at", models.DateTimeField(null=True)),
                ("paused_reason", models.TextField(default="")),
                ("due_in", models.TextField(default="")),
                ("max_backlog", models.PositiveIntegerField(null=True)),
                ("one_at_a_time_by", models.TextField(default="")),
                ("turns_given_by", models.TextField(default="")),
                ("holds_inputs", models.BooleanField(default=False)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
                "abstract": False,
                "default_permissions": ("view", "work", "manage"),
            },
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("agent_id", models.UUIDField(null=True)),
                ("lane", models.UUIDField(null=True)),
                ("run_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("postponed_until", models.DateTimeField(null=True)),
                ("requested_until", models.DateTimeField(null=True)),
                ("position", models.BigIntegerField()),
                ("version", models.IntegerField()),
                ("attempt", models.IntegerField()),
                ("postpones", models.IntegerField()),
                ("handovers", models.IntegerField()),
                ("losses", models.IntegerField()),
                ("priority", models.SmallIntegerField()),
                ("status", models.TextField()),
                ("cause", models.TextField(null=True)),
                ("reason", models.TextField(null=True)),
                ("senders", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("blocked", models.TextField(null=True)),
                ("turn", models.UUIDField(null=True)),
                (
                    "wake_on_signals",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
                ),
                ("wake_on_children", models.BooleanField(null=True)),
                ("woken_by", models.TextField(null=True)),
                ("woken_by_signal", models.TextField(null=True)),
                ("urgent_signal", models.TextField(null=True)),
                ("watched_by", models.UUIDField(null=True)),
                ("added", models.IntegerField(null=True)),
                ("withholds", models.BooleanField(null=True)),
                ("since", models.DateTimeField(null=True)),
                ("waited", models.FloatField(null=True)),
                ("attended", models.BooleanField(null=True)),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QueueTeamShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="queues.queue")),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="QueueUserShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_object", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="queues.queue")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CaseContent",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="queues.case",
                    ),
                ),
                ("workspace_id", models.UUIDField()),
                ("parent_id", models.UUIDField(null=True)),
                ("submitter_id", models.UUIDField(null=True)),
                ("generation", models.IntegerField()),
                ("correlation_id", models.TextField()),
                ("title", models.TextField()),
                ("key", models.TextField(null=True)),
                ("labels", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("data", core.fields.JsonTextField()),
                ("received", core.fields.JsonTextField(null=True)),
                ("search", django.contrib.postgres.search.SearchVectorField()),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(fields=["search"], name="content_search"),
                    models.Index(
                        condition=models.Q(
                            django.db.models.lookups.GreaterThan(
                                models.Func("data", function="octet_length", output_field=models.IntegerField()), 8743
                            )
                        ),
                        fields=["case"],
                        name="content_long",
                    ),
                    django.contrib.postgres.indexes.GinIndex(
                        condition=models.Q(("labels", []), _negated=True), fields=["labels"], name="content_labels"
                    ),
                    models.Index(
                        condition=models.Q(
                            (
                                "correlation_id",
                                django.db.models.functions.comparison.Cast("case_id", models.TextField()),
                            ),
                            _negated=True,
                        ),
                        fields=["correlation_id", "case"],
                        name="content_lineage",
                    ),
                    models.Index(
                        condition=models.Q(("parent_id__isnull", False)),
                        fields=["parent_id", "case"],
                        name="content_children",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="queue",
            index=models.Index(
                condition=models.Q(("paused_at__isnull", False)), fields=["workspace"], name="queue_paused"
            ),
        ),
        migrations.AddIndex(
            model_name="queue",
            index=models.Index(
                condition=models.Q(("one_at_a_time_by__gt", ""), ("turns_given_by__gt", ""), _connector="OR"),
                fields=["workspace"],
                name="queue_takes_turns",
            ),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(fields=("workspace", "slug"), name="queue_slug_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(fields=("id", "workspace"), name="queue_in_workspace"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("lane__isnull", False)), fields=["lane", "priority", "id"], name="case_lane"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("status", "postponed")), fields=["postponed_until"], name="case_wake"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("status__gt", "")),
                fields=["queue", "status", "id", "agent_id", "created_at", "closed_at", "priority"],
                name="case_list",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("blocked", "turn")), fields=["turn", "priority", "id"], name="case_line"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("priority", 1), _negated=True),
                fields=["queue", "priority", "status", "id"],
                name="case_priority",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at", None), ("due_at__isnull", False)),
                fields=["queue", "due_at"],
                name="case_due",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("blocked", None), ("turn__isnull", False)), fields=["turn"], name="case_turn"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False), ("watched_by__isnull", False)),
                fields=["watched_by"],
                name="case_watched",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["pending", "in_progress", "needs_input", "postponed", "completed", "failed", "canceled"],
                    )
                ),
                name="case_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(("priority__in", [0, 1, 2])), name="case_priority_is_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("blocked", None), ("run_id", None), ("status", "pending"), ("lane__isnull", False)),
                    models.Q(
                        models.Q(("blocked", None), ("run_id", None), ("status", "pending"), _negated=True),
                        models.Q(("lane__isnull", False), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="pending_case_has_a_lane",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(("blocked", None), ("status", "pending"), _connector="OR"),
                name="blocked_case_is_pending",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status", "pending"),
                    models.Q(("status__in", ["in_progress", "needs_input"]), ("run_id__isnull", False)),
                    models.Q(models.Q(("status__in", ["in_progress", "needs_input"]), _negated=True), ("run_id", None)),
                    _connector="OR",
                ),
                name="held_case_has_a_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "postponed"), ("postponed_until__isnull", False)),
                    models.Q(
                        models.Q(("status", "postponed"), _negated=True),
                        models.Q(("postponed_until__isnull", False), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="postponed_case_comes_back",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status__in", ["completed", "failed", "canceled"]), ("closed_at__isnull", False)),
                    models.Q(
                        models.Q(("status__in", ["completed", "failed", "canceled"]), _negated=True),
                        models.Q(("closed_at__isnull", False), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="closed_case_has_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "failed"), _negated=True),
                    models.Q(("reason__gt", ""), ("reason__isnull", False)),
                    _connector="OR",
                ),
                name="failed_case_has_a_reason",
            ),
        ),
        migrations.AlterUniqueTogether(
            name="queueteamshare",
            unique_together={("group", "permission", "content_object")},
        ),
        migrations.AlterUniqueTogether(
            name="queueusershare",
            unique_together={("user", "permission", "content_object")},
        ),
    ]
