from typing import Any

APPS: list[str] = []
UNFOLD: dict[str, Any] = {}
