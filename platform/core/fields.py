from typing import Any

from django.db import models

from core import jsontext


class JsonTextField(models.Field[Any, Any]):
    """JSON kept as text, so digits and field order survive."""

    def db_type(self, connection: object) -> str:
        return "text"

    def from_db_value(self, value: str | None, expression: object, connection: object) -> Any:
        return None if value is None else jsontext.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)
