from casework_client.exact_json import Json


class CaseworkError(Exception):
    pass


class Unreachable(CaseworkError):
    """No answer came. If `in_doubt`, the call may have been carried out all the same."""

    def __init__(self, message: str, in_doubt: bool = False) -> None:
        super().__init__(message)
        self.in_doubt = in_doubt


class ApiError(CaseworkError):
    """A refusal. `code` is stable, `detail` is a sentence, and `errors` lists messages by field."""

    def __init__(self, status: int, problem: Json, retry_after: float | None = None) -> None:
        super().__init__(status, problem, retry_after)
        self.status = status
        self.problem = problem
        self.retry_after = retry_after
        self.code: str = problem.get("code", "")
        self.detail: str = problem.get("detail", "")
        self.errors: dict[str, list[str]] = problem.get("errors") or {}

    def __str__(self) -> str:
        return self.detail


class LeaseLost(CaseworkError):
    """The run no longer holds its case: it was canceled or stopped, or its lease ran out. Stop working on it."""


def ends_the_hold(error: CaseworkError) -> bool:
    return isinstance(error, ApiError) and error.code in ("run_over", "run_waiting", "already_settled")
