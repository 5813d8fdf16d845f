"""A case in a handler's hands."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol, Unpack

from casework_client.api import File
from casework_client.endings import Changes, Ending, Policy, ending, spell_until
from casework_client.exact_json import Json, dumps, given
from casework_client.records import (
    Added,
    Attachment,
    CaseRecord,
    ChildFields,
    NewCase,
    in_batches,
    read_added,
    read_attachments,
)


class Run(Protocol):
    """The calls under /runs/{id}: the server's, or a stand-in's in a test."""

    lost: bool

    def post(self, action: str, body: bytes) -> Json: ...
    def upload(self, file: File) -> Json: ...
    def download(self, attachment_id: str) -> bytes: ...


class Case(CaseRecord):
    """In a producer run, `queue` is None, and the title and data are those of its `input`."""

    def __init__(self, claimed: Json, run: Run) -> None:
        super().__init__(claimed["case"] or claimed["input"])
        self._run = run
        self.run_id: str = claimed["id"]
        self.input: Json | None = claimed.get("input")
        self.notes: list[Json] = claimed.get("notes", [])
        self.requests: list[Json] = claimed.get("requests", [])
        self.signals: list[Json] = claimed.get("signals", [])
        self.children: list[Json] = claimed.get("children", [])
        self.child_counts: dict[str, int] = claimed.get("child_counts", {})
        self.woken_by: str | None = claimed.get("woken_by")
        self.woken_by_signal: str | None = claimed.get("woken_by_signal")
        self.attachments = read_attachments(claimed.get("attachments", []))

    @property
    def lost(self) -> bool:
        """Whether the server has said that this run no longer holds the case."""
        return self._run.lost

    def check(self) -> None:
        """Ask the server now, and raise LeaseLost unless this run still holds the case."""
        self._run.post("heartbeat", b"{}")

    def signal(self, name: str) -> Json | None:
        """The latest signal of this name that the case has received."""
        return next((signal for signal in reversed(self.signals) if signal["name"] == name), None)

    def update(self, data: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Store these fields now, so that they survive whatever happens to the run."""
        self._update(data={**(data or {}), **fields})

    def unset(self, *names: str) -> None:
        self._update(unset=names)

    def note(self, text: str) -> None:
        self._update(note=text)

    def _update(self, **change: object) -> None:
        self.data = self._run.post("update", dumps(change).encode())["data"]

    def add(self, title: str, data: Mapping[str, Any] | None = None, **fields: Unpack[ChildFields]) -> Added:
        """Add a case now, to a queue in the agent's `adds_to`."""
        return read_added(self._run.post("cases", dumps(given(title=title, data=data, **fields)).encode()))[0]

    def add_many(self, cases: Iterable[NewCase]) -> list[Added]:
        return [added for body in in_batches(cases) for added in read_added(self._run.post("cases", body))]

    def attach(self, file: File) -> Attachment:
        """`file` is a path, or a name and its bytes."""
        [attachment] = read_attachments(self._run.upload(file)["attachments"])
        if attachment not in self.attachments:
            self.attachments.append(attachment)
        return attachment

    def download(self, attachment: Attachment | str) -> bytes:
        """By name, this is the newest that has it."""
        if isinstance(attachment, Attachment):
            return self._run.download(attachment.id)
        for each in reversed(self.attachments):
            if attachment in (each.name, each.id):
                return self._run.download(each.id)
        raise LookupError(f"This case has no attachment {attachment!r}.")

    def complete(self, reason: str | None = None, *, note: str | None = None, **changes: Unpack[Changes]) -> Ending:
        return ending("complete", reason=reason, note=note, **changes)

    def fail(
        self,
        reason: str,
        *,
        cause: Literal["credential", "manual_review"] | None = None,
        note: str | None = None,
        **changes: Unpack[Changes],
    ) -> Ending:
        if not str(reason or "").strip():
            raise ValueError("Failing needs a reason that a person can act on.")
        return ending("fail", reason=str(reason), cause=cause, note=note, **changes)

    def postpone(
        self,
        until: str | timedelta | datetime,
        reason: str | None = None,
        *,
        signals: str | Sequence[str] = (),
        children: bool = False,
        note: str | None = None,
        **changes: Unpack[Changes],
    ) -> Ending:
        """It comes back sooner at one of `signals` or, with `children`, once the cases that it added have closed."""
        names = [signals] if isinstance(signals, str) else list(signals)
        wake_on = given(signals=names or None, children=children or None) or None
        return ending("postpone", until=spell_until(until), reason=reason, wake_on=wake_on, note=note, **changes)

    def handover(self, to: str, note: str | None = None, **changes: Unpack[Changes]) -> Ending:
        return ending("handover", to=to, note=note, **changes)

    def ask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        arguments: Mapping[str, Any] | None = None,
        **policy: Unpack[Policy],
    ) -> Ending:
        """Return this. Once people have answered, the handler gets the case again, with the answer in `requests`."""
        return ending("ask", kind="question", title=question, choices=choices, arguments=arguments, **policy)

    def ask_approval(self, title: str, arguments: Mapping[str, Any] | None = None, **policy: Unpack[Policy]) -> Ending:
        """Like `ask`. Act on the request's `arguments`, since the approver may have edited them."""
        return ending("ask", kind="approval", title=title, arguments=arguments, **policy)


Handler = Callable[[Case], Ending | Awaitable[Ending]]
