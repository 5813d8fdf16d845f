"""The form for each kind of trigger, made of the editor's controls."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

from casework.console.editor.controls import Choice, Control, Flag, Group, Option, Rows, Text
from casework.console.editor.data_rows import data_rows
from casework.triggers.specs import EFFECTS
from casework.triggers.timing import LAST_COMMON_DAY, Weekday
from core.jsontext import JsonObject


def _show_effect(stored: JsonObject | None) -> JsonObject:
    data = (stored or {}).get("data")
    if isinstance(data, str):
        return (stored or {}) | {"data": None, "data_from": "expression", "expression": data}
    return (stored or {}) | {"data_from": "all" if data is None else "fields"}


def _read_effect(fields: JsonObject) -> JsonObject:
    blank = {"fields": {"data": {}}, "expression": {"data": fields.pop("expression", "")}}
    return blank.get(fields.pop("data_from", ""), {}) | fields


def _effect(name: str, everything: str, first: Mapping[str, Control], more: Mapping[str, Control]) -> Group:
    ways = (Option("all", everything), Option("fields", "These fields"), Option("expression", "One expression"))
    data = {
        "data_from": Choice("Data", options=ways),
        "data": data_rows("", only=("data_from", "fields")),
        "expression": Text("Expression", "It must give named fields.", ("data_from", "expression"), "code"),
    }
    fields = {**first, **data, **more}
    return Group(only=("does", name), fields=lambda: fields, show=_show_effect, read=_read_effect, keep_blank=True)


_QUEUE = Choice("Queue", options="queues", blank="Choose a queue")
_AGENT = Choice("Agent", "Only an agent that adds cases can be started.", options="producers", blank="Choose an agent")
_MESSAGE = Text("Message", "The run is given it with its data.", lines=2)
_DOES = {"add": "Add a case", "run": "Start a producer’s run", "signal": "Signal a case"}


def _effects(everything: str, title: str, key: str, *names: str) -> dict[str, Control]:
    naming = {
        "title": Text("Title", placeholder=title, look="code"),
        "key": Text("Key", "A key that has been used adds nothing.", placeholder=key, look="code"),
    }
    rest = {
        "priority": Text("Priority", placeholder="normal", look="short code"),
        "due_at": Text("Due", placeholder="No due time", look="short code"),
        "correlation_id": Text("Correlation id", look="short code"),
        "labels": Rows("Labels", noun="label", row=Text("Label", look="bare code")),
    }
    address = {
        "name": Text("Signal", placeholder="paid", look="code"),
        "key": Text("The case’s key", placeholder="{{ body.invoice }}", look="code"),
        "case": Text("Or the case’s id", look="code"),
    }
    effects = {
        "add": _effect("add", everything, {"queue": _QUEUE, **naming}, rest),
        "run": _effect("run", everything, {"agent": _AGENT, "message": _MESSAGE, **naming}, {}),
        "signal": _effect("signal", everything, {"queue": _QUEUE, **address}, {}),
    }
    does = Choice("Action", options=tuple(Option(name, _DOES[name]) for name in names))
    return {"does": does} | {name: effects[name] for name in names}


def _show(stored: JsonObject) -> JsonObject:
    return stored | {
        "does": next((name for name in EFFECTS if name in stored), None),
        "every": stored.get("every", "cron"),
    }


def _read(fields: JsonObject) -> JsonObject:
    fields.pop("does", None)
    if fields.get("every") == "cron":
        fields = {"cron": ""} | {name: value for name, value in fields.items() if name != "every"}
    if isinstance(day := fields.get("day_of_month"), str) and day.isascii() and day.isdigit():
        fields["day_of_month"] = int(day[:9])
    return fields


@dataclass(frozen=True)
class Kind:
    name: str
    icon: str
    about: str
    heading: str
    # What its expressions can read.
    reads: str
    start: JsonObject
    when: Mapping[str, Control]
    then: Mapping[str, Control]

    @property
    def form(self) -> Group:
        fields = {"name": Text("Name", placeholder="The same as the slug"), **self.when, **self.then}
        return Group(fields=lambda: fields, show=_show, read=_read)


_EVERY = {
    "minute": "Every minute",
    "quarter-hour": "Every 15 minutes",
    "hour": "Every hour",
    "day": "Every day",
    "weekday": "Monday to Friday",
    "week": "Every week",
    "month": "Every month",
    "cron": "By a cron expression",
}
_DAYS = (*(Option(str(day), str(day)) for day in range(1, LAST_COMMON_DAY + 1)), Option("last", "The last"))
_WEEKDAYS = tuple(Option(day, day.title()) for day in get_args(Weekday))
TIMING: dict[str, Control] = {
    "every": Choice("Repeat", options=tuple(Option(*each) for each in _EVERY.items()), look="short"),
    "day_of_week": Choice("On", only=("every", "week"), options=_WEEKDAYS, look="short"),
    "day_of_month": Choice("On day", only=("every", "month"), options=_DAYS, look="short"),
    "at": Text("At", only=("every", "day", "weekday", "week", "month"), placeholder="07:00", look="short"),
    "cron": Text("Cron expression", only=("every", "cron"), placeholder="0 7 * * 1-5", look="short code"),
    "time_zone": Choice("Time zone", options="zones", look="short"),
}
TIMING_FORM = Group(fields=lambda: TIMING, show=_show, read=_read)
AUTHS = (
    Option("token", "A token", help="Sent as a bearer token, as X-Casework-Token, or as ?token= in the address."),
    Option("standard", "A Standard Webhooks signature", help="In the webhook-id, -timestamp and -signature headers."),
    Option("github", "A GitHub signature", help="HMAC-SHA256 of the body, in X-Hub-Signature-256."),
)
_ONLY_IF = Text("Only if", "A CEL condition. Left blank, all are taken.", look="code")
_REPEATS = "What tells a redelivery. Left blank, the sender’s id header does, or else the body."

KINDS = {
    "schedule": Kind(
        "Schedule",
        "schedule",
        "Starts a producer’s run at set times.",
        "When",
        "tick.date and tick.at",
        {"every": "weekday", "at": "07:00", "run": {}},
        TIMING,
        {
            "run": replace(
                _effects("The time of the tick", "The trigger’s name and the time", "None", "run")["run"], only=()
            )
        },
    ),
    "webhook": Kind(
        "Webhook",
        "http",
        "Another system posts to an address.",
        "Deliveries",
        "body and headers",
        {"auth": "token", "add": {}},
        {
            "auth": Choice("The sender is known by", options=AUTHS),
            "when": replace(_ONLY_IF, placeholder='body.type == "order.created"'),
            "delivery_id": Text("Delivery id", _REPEATS, placeholder="{{ body.event_id }}", look="code"),
        },
        _effects("The whole body", "The trigger’s name", "None", *EFFECTS),
    ),
    "email": Kind(
        "Email",
        "imap",
        "Each new message in a mailbox.",
        "Mail",
        "message.from, message.subject, message.text and more",
        {"folder": "INBOX", "add": {}},
        {
            "connection": Choice(
                "Mailbox", "An admin adds one under Connections.", options="mailboxes", blank="Choose a mailbox"
            ),
            "folder": Text("Folder", placeholder="INBOX", look="short"),
            "check_every": Text("Check every", placeholder="15s", look="short"),
            "when": replace(_ONLY_IF, placeholder='message.from.endsWith("@example.com")'),
            "include_automatic": Flag("Also take automatic replies and bounces that are for no open case"),
        },
        _effects("The whole message", "The subject", "The Message-ID", "add", "run"),
    ),
}
