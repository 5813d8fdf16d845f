"""Refusals that every interface shows in its own way: a status, a stable code and a sentence."""

from collections.abc import Mapping

MOST_FIELDS_IN_DETAIL = 3


class Problem(Exception):
    status = 400
    code = "invalid"

    def __init__(self, detail: str, *, code: str = "", errors: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.errors = dict(errors or {})

    def document(self) -> dict[str, object]:
        return {"status": self.status, "code": self.code, "detail": self.detail, "errors": self.errors}


class Invalid(Problem):
    """Bad input, by field."""

    def __init__(self, errors: Mapping[str, list[str]], *, code: str = "") -> None:
        sentences = [f"{field}: {messages[0]}" for field, messages in errors.items()]
        if (more := len(sentences) - MOST_FIELDS_IN_DETAIL) > 0:
            sentences[MOST_FIELDS_IN_DETAIL:] = [f"({more} more in errors.)"]
        super().__init__(" ".join(sentences), code=code, errors=errors)

    @classmethod
    def field(cls, name: str, message: str, *, code: str = "") -> "Invalid":
        return cls({name: [message]}, code=code)


class Forbidden(Problem):
    status = 403
    code = "forbidden"


class NotFound(Problem):
    status = 404
    code = "not_found"


class Conflict(Problem):
    status = 409
    code = "conflict"


class TooLarge(Problem):
    status = 413
    code = "too_large"
