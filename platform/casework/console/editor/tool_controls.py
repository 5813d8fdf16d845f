"""The form for a granted tool, and for who is asked."""

from dataclasses import replace

from agents.grants import DEFAULT_DEADLINE, NEVER
from casework.console.editor.controls import Choice, Control, Flag, Group, Option, Text, Ticks
from casework.console.editor.data_rows import data_rows
from core import durations
from core.jsontext import JsonObject

MODES = (
    Option("never", "Never"),
    Option("when", "When a condition holds"),
    Option("always", "Always"),
)


def _audience() -> dict[str, Control]:
    return {
        "people": Ticks("People to ask", options="people"),
        "teams": Ticks("Teams to ask", options="teams", blank="There are no teams."),
        "roles": Ticks("Roles to ask", options="roles"),
    }


def policy() -> dict[str, Control]:
    return _audience() | {
        "approvals": Flag("Two different people must approve"),
        "exclude_submitter": Flag("Whoever submitted the case may not decide"),
        "deadline": Text(
            "Deadline",
            "Then it escalates. It never approves.",
            placeholder=durations.spell(DEFAULT_DEADLINE),
            look="short",
        ),
        "remind_after": Text("Remind after", "Such as 4h or 1d.", placeholder="Halfway", look="short"),
        "escalate_to": Group("Escalation", fields=_audience, look="folded"),
    }


def read_policy(fields: JsonObject) -> JsonObject:
    return fields | {"approvals": 2} if "approvals" in fields else fields


def _approval() -> dict[str, Control]:
    return {
        "mode": Choice("Needs approval", options=MODES, blank="Default: always, unless the tool only reads"),
        "when": Text(
            "Condition", only=("mode", "when"), placeholder="args.amount >= 200", look="code", keep_blank=True
        ),
        "per_call": Flag("Test each call alone, and not the case’s running total too", only=("mode", "when")),
    } | {name: replace(control, only=("mode", "when", "always")) for name, control in policy().items()}


def _show_approval(approval: JsonObject | None) -> JsonObject:
    if approval is None:
        return {}
    if approval.get("when") == NEVER:
        return approval | {"mode": "never", "when": None}
    return approval | {"mode": "when" if "when" in approval else "always"}


def _read_approval(fields: JsonObject) -> JsonObject | None:
    mode = fields.pop("mode", None)
    return mode and read_policy(fields) | ({"when": NEVER} if mode == "never" else {})


def tool_value(connection: str, tool: str) -> str:
    return f"{connection}/{tool}"


def show_tool(stored: JsonObject | None) -> JsonObject | None:
    """A connection and its tool are one choice in the form."""
    return stored and stored | {"tool": tool_value(stored["connection"], stored["tool"])}


def read_tool(fields: JsonObject) -> JsonObject:
    if "tool" not in fields:
        raise ValueError("Choose a tool, or remove this.")
    connection, _, tool = fields["tool"].partition("/")
    return fields | {"connection": connection, "tool": tool}


GRANT = Group(
    fields=lambda: {
        "tool": Choice("Tool", options="tools", blank="Choose a tool"),
        "approval": Group(fields=_approval, show=_show_approval, read=_read_approval),
        "pin": data_rows(
            "Pinned arguments", "The agent cannot choose these. {{ data.account }} is the case’s field as received."
        ),
        "safe_to_repeat": Flag("Safe to repeat: calling it twice does no harm"),
    },
    show=show_tool,
    read=read_tool,
    keep_blank=True,
)
