import sys
from typing import Any

import click


class ReportingGroup(click.Group):
    """Prints expected failures as a sentence, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            from casework.localdb.programs import LocalDatabaseError
            from core.errors import Problem

            if isinstance(error, Problem | LocalDatabaseError | PermissionError):
                raise click.ClickException(str(error)) from error
            if (db := sys.modules.get("django.db")) and isinstance(error, db.OperationalError):
                raise click.ClickException(f"The database is out of reach. Check DATABASE_URL.\n{error}") from error
            raise
