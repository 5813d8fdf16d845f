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
            name="Connection",
            fields=[
                ("id", models.UUIDField(default=core.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_default=core.clock.Now(), editable=False)),
                ("slug", models.TextField()),
                ("kind", models.TextField()),
                ("settings", core.fields.JsonTextField()),
                ("sealed_secret", models.TextField(default="")),
                ("tools", core.fields.JsonTextField(null=True)),
                ("writing_tools", core.fields.JsonTextField(default=list)),
                ("tools_listed_at", models.DateTimeField(null=True)),
                ("last_turn_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "slug"), name="connection_slug_is_unique")
                ],
            },
        ),
    ]
