"""The form for one rule."""

from agents.specs import ENDINGS
from casework.console.editor.controls import ANY, Choice, Control, Flag, Group, Option, Rows, Text
from casework.console.editor.data_rows import data_rows
from casework.console.editor.tool_controls import read_tool, show_tool
from core.jsontext import JsonObject

ENDING_OPTIONS = tuple(map(Option, ENDINGS, ("Complete", "Fail", "Postpone", "Hand over")))
WORD = Text("Name", look="bare", keep_blank=True)
REVIEW = (Option("manual_review", "Manual review"),)

WAKE_ON = Group(
    fields=lambda: {
        "signals": Rows("Or until one of these signals", noun="signal", row=WORD),
        "children": Flag("Or until the cases that it added have closed"),
    }
)
CALL = Group(
    fields=lambda: {
        "tool": Choice("Call", options="tools", blank="No tool"),
        "args": data_rows("Arguments", only=("tool", ANY)),
    },
    show=show_tool,
    read=read_tool,
)
ADDITION = Group(
    fields=lambda: {
        "queue": Choice("Queue", options="queues", blank="Choose a queue", look="short"),
        "title": Text("Title", placeholder="Ticket for {{ title }}"),
        "for_each": Text("One for each of", "A list. The other fields see each item as row.", look="code"),
        "key": Text("Key", look="short"),
        "priority": Text("Priority", placeholder="low, normal or high", look="short"),
        "due_at": Text("Due", placeholder="2wd", look="short"),
        "data": data_rows("Data"),
        "labels": Rows("Labels", noun="label", row=WORD),
        "attachments": Flag("Give it this case's attachments"),
    },
    keep_blank=True,
)


def _ending(name: str, **fields: Control) -> Group:
    return Group(only=("ending", name), fields=lambda: fields | {"note": Text("Note")}, keep_blank=True)


def _show(rule: JsonObject | None) -> JsonObject:
    return rule | {"ending": next(name for name in ENDINGS if name in rule)} if rule else {"ending": "complete"}


RULE = Group(
    fields=lambda: {
        "when": Text("When", placeholder="Always. Or a condition, such as data.amount >= 200", look="code"),
        "call": CALL,
        "set": data_rows("Set"),
        "unset": Rows("Remove from the data", noun="name", row=WORD),
        "add": Rows("Add cases", noun="case", row=ADDITION, look="cards"),
        "ending": Choice("Then", options=ENDING_OPTIONS, look="short"),
        "complete": _ending("complete"),
        "fail": _ending(
            "fail", reason=Text("Reason"), cause=Choice("As", options=REVIEW, blank="A failure", look="short")
        ),
        "postpone": _ending(
            "postpone",
            until=Text("Until", "3wd is three working days.", placeholder="3d", look="short"),
            wake_on=WAKE_ON,
            reason=Text("Reason"),
        ),
        "handover": _ending("handover", to=Choice("To", options="targets", blank="Choose an agent", look="short")),
    },
    show=_show,
    read=lambda fields: {name: value for name, value in fields.items() if name != "ending"},
    keep_blank=True,
)
