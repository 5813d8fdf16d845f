"""What an agent may call, and who is asked before it does."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from core import limits
from core.validation import FILLED, Duration, Input, Name, Slug
from queues.data import Data
from workspaces.roles import Role

DEFAULT_DEADLINE = timedelta(days=2)
NEVER = "false"

Condition = Annotated[
    str,
    BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value),
    Field(max_length=limits.EXPRESSION_CHARS),
    FILLED,
]
Email = Annotated[Name, AfterValidator(lambda email: email.strip().lower())]


class Audience(Input):
    people: list[Email] = Field([], max_length=100)
    teams: list[Slug] = Field([], max_length=100)
    roles: list[Annotated[Role, Field(strict=False)]] = Field([], max_length=10)

    def addressees(self) -> list[str]:
        groups = (("user", self.people), ("team", self.teams), ("role", self.roles))
        return [f"{prefix}:{name}" for prefix, names in groups for name in names]


class Policy(Audience):
    """Who answers a request, and by when. If it names nobody, the queue's owner is told and any operator may answer."""

    approvals: Annotated[int, Field(ge=1, le=2)] = 1
    exclude_submitter: bool = False
    deadline: Duration = DEFAULT_DEADLINE
    # Halfway to the deadline if left out.
    remind_after: Duration | None = None
    escalate_to: Audience | None = None

    def stored(self) -> dict[str, Any]:
        return self.model_dump(include=set(Policy.model_fields), exclude_defaults=True)


class Approval(Policy):
    # Left out, every call needs approval.
    when: Condition | None = None
    # Test `when` on each call alone, and not on the case's running totals too.
    per_call: bool = False


def _read_approval(value: Any) -> Any:
    if isinstance(value, dict | Approval) or value is None:
        return value
    if value not in ("never", "always"):
        raise ValueError('Write "never", "always", or a condition such as {when: args.amount >= 200}.')
    return {"when": NEVER} if value == "never" else {}


class Grant(Input):
    connection: Slug
    tool: Name
    # Left out: never for a tool that is known to be read-only, and otherwise always.
    approval: Annotated[
        Approval | None,
        BeforeValidator(_read_approval, json_schema_input_type=Approval | Literal["never", "always"] | None),
    ] = None
    # Arguments that the agent cannot choose. Their templates see the case's data as it was received.
    pin: Data = {}
    safe_to_repeat: bool = False

    @property
    def policy(self) -> Policy:
        return self.approval or Policy()
