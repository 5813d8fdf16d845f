from collections.abc import Callable
from typing import Any

from rest_framework.request import Request

from casework.api.base import Endpoint
from core import jsontext
from core.jsontext import JsonObject


class RevealingEndpoint(Endpoint):
    """Adds a secret to a reply after the commit, so that the copy kept for an Idempotency-Key does not hold it."""

    reveal: Callable[[], JsonObject] | None = None

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if self.reveal and response.status_code == 201:
            response.content = jsontext.encode(jsontext.loads(response.content) | self.reveal())
            response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *args, **kwargs)
