"""The one way to a connection's tool. Whatever a model says or a case tells it, a call is sent only as allowed here."""

from collections.abc import Sequence

from agents.calls import reasons
from agents.connections.checking import argument_faults
from agents.connections.outcomes import ToolInfo
from agents.engine.correcting import overwritten
from agents.engine.history import scope_with_received
from agents.engine.ledger import Ledger
from agents.engine.state import Hold
from agents.engine.suspending import open_request, withdraw_open_request
from agents.expressions.compiling import ExpressionError
from agents.expressions.templates import template
from agents.grants import Grant
from agents.models import Call, Request, RunStatus
from agents.setups import live_setup
from core import db
from core.errors import Invalid, Problem
from core.ids import new_id
from core.jsontext import JsonObject
from core.text import clip
from queues.data import check_data
from queues.models import Event
from queues.vocabulary import EventType

FINAL = (Call.Status.SUCCEEDED, Call.Status.SKIPPED, Call.Status.FAILED, Call.Status.REJECTED, Call.Status.REFUSED)
EARLIER_DOUBT = " The earlier try may have gone through."
NO_ANSWER = "The runner stopped before the answer came."


def finished_call(hold: Hold, step: int) -> Call | None:
    tries = list(Call.objects.filter(run_id=hold.run_id, step=step, status__in=FINAL))
    return min(tries, key=lambda call: FINAL.index(Call.Status(call.status)), default=None)


def _finish(ledger: Ledger, hold: Hold, call: Call, status: Call.Status, error: str = "") -> Call:
    call.status, call.error, call.finished_at = status, clip(error, 2_000), ledger.now
    call.save()
    if status not in (Call.Status.NOT_SENT, Call.Status.SKIPPED):
        detail = {"connection": call.connection, "tool": call.tool, "arguments": call.arguments, "status": status}
        ledger.record(ledger.cases[call.case_id], EventType.CALL_FINISHED, detail | {"error": call.error}, hold)
    return call


@db.atomic
def prepare_call(*, hold: Hold, step: int, connection: str, tool: ToolInfo, arguments: JsonObject) -> Call:
    """The call comes back STARTED, to be sent now; WAITING, with its run suspended; or finished."""
    gate = _Gate(hold, step, connection, tool)
    call = finished_call(hold, step) or gate.decide(arguments)
    gate.ledger.save()
    return call


@db.atomic
def finish_call(*, hold: Hold, call: Call, status: Call.Status, result: object = None, error: str = "") -> Call:
    """Not fenced: what happened out there is recorded even if the run was canceled or taken over meanwhile."""
    ledger = Ledger()
    ledger.lock([call.case_id])
    call = Call.objects.get(id=call.id)
    if call.status in reasons.UNCERTAIN and call.status != status:
        call.result = result
        twins = Call.objects.filter(idempotency_key=call.idempotency_key, case_id=call.case_id).exclude(id=call.id)
        if status == Call.Status.FAILED and twins.filter(status__in=reasons.UNCERTAIN).exists():
            error += EARLIER_DOUBT
        _finish(ledger, hold, call, status, error)
        asked_again = Call.objects.filter(run_id=call.run_id, step=call.step, request__status=Request.Status.OPEN)
        if status == Call.Status.SUCCEEDED and asked_again.exists():
            withdraw_open_request(ledger, ledger.cases[call.case_id], "The first call's answer arrived after all.")
        ledger.save()
    return call


class _Gate:
    def __init__(self, hold: Hold, step: int, connection: str, tool: ToolInfo) -> None:
        self.ledger, self.case = Ledger.holding(hold)
        self.hold, self.step, self.connection, self.tool = hold, step, connection, tool
        self.history = list(Call.objects.filter(case_id=hold.case_id).select_related("request").order_by("id"))
        self.scope = scope_with_received(self.ledger, self.case)

    def decide(self, asked: JsonObject) -> Call:
        call = self._next_try(asked)
        request = call.request
        if request is not None and request.status == Request.Status.REJECTED:
            said = f": {request.answer}" if request.answer else "."
            doubt = EARLIER_DOUBT if "unknown_outcome" in request.reasons else ""
            return self._finish(call, Call.Status.REJECTED, f"{request.answered_by} rejected this call{said}{doubt}")
        if request is not None and request.status == Request.Status.ANSWERED:
            return self._take_as_done(call, request)
        # The run's own revision and the live one must both allow it, so that tightening reaches runs that wait.
        own, live = (
            setup.spec.grant(self.connection, self.tool.name)
            for setup in (self.hold.setup, live_setup(self.hold.setup.agent_id))
        )
        if own is None or live is None:
            return self._finish(call, Call.Status.REFUSED, "This agent may not use this tool.")
        try:
            # An edit counts only once its request is approved.
            approved = request if request and request.status == Request.Status.APPROVED else None
            call.arguments, pinned = self._checked((approved or call).arguments, (own, live))
        except Problem as refusal:
            return self._finish(call, Call.Status.REFUSED, refusal.detail)

        safe = self.tool.read_only or (own.safe_to_repeat and live.safe_to_repeat)
        why = self._reasons(call, (own, live), safe)
        if approved and approved.policy != live.policy.stored():
            why["rules_changed"] = "This was approved, but the rules for approving it have changed since."
        if why and not self._is_approved(call, live, why):
            call.status = Call.Status.WAITING
            call.request = open_request(
                self.ledger,
                self.case,
                self.hold,
                live.policy,
                step=self.step,
                kind=Request.Kind.APPROVAL,
                title=f"{self.tool.name} on {self.connection}",
                reasons=why,
                connection=self.connection,
                tool=self.tool.name,
                arguments=call.arguments,
                schema=self.tool.schema,
                pinned=pinned,
            )
        else:
            call.status = Call.Status.STARTED
        call.save()
        return call

    def _finish(self, call: Call, status: Call.Status, error: str) -> Call:
        return _finish(self.ledger, self.hold, call, status, error)

    def _take_as_done(self, call: Call, request: Request) -> Call:
        """A person has checked that the earlier call went through, so it stands for this one."""
        done = reasons.twin_of(call, self._same_tool(reasons.effects(self.history)))
        if done is None:
            return self._finish(call, Call.Status.FAILED, "The service has since refused the earlier call.")
        if done.status in reasons.UNCERTAIN:
            done.result = {}
            self._finish(done, Call.Status.SUCCEEDED, f"{request.answered_by} confirmed that it went through.")
        call.arguments, call.result = done.arguments, done.result
        return self._finish(call, Call.Status.SKIPPED, "It was done already.")

    def _same_tool(self, calls: Sequence[Call]) -> list[Call]:
        return [call for call in calls if (call.connection, call.tool) == (self.connection, self.tool.name)]

    def _next_try(self, asked: JsonObject) -> Call:
        tries = [call for call in self.history if (call.run_id, call.step) == (self.hold.run_id, self.step)]
        last = tries[-1] if tries else self._held_up_by_an_outage(asked)
        if last is not None and last.status == Call.Status.WAITING and tries:
            return last
        if last is not None and last.status == Call.Status.STARTED:
            self._finish(last, Call.Status.UNKNOWN, NO_ANSWER)
        return Call(
            workspace_id=self.case.workspace_id,
            run_id=self.hold.run_id,
            case_id=self.case.id,
            step=self.step,
            connection=self.connection,
            tool=self.tool.name,
            read_only=self.tool.read_only,
            asked=asked,
            arguments=last.arguments if last else asked,
            idempotency_key=new_id(),
            request=last.request if last else None,
        )

    def _held_up_by_an_outage(self, asked: JsonObject) -> Call | None:
        """An approved call that could not be sent keeps its approval when its postponed case comes back."""
        last = next(reversed(self._same_tool(self.history)), None)
        if (
            last is None
            or last.status not in (Call.Status.NOT_SENT, Call.Status.WAITING)
            or not reasons.same(last.asked, asked)
        ):
            return None
        retried = Event.objects.filter(case_id=self.case.id, type=EventType.RETRIED, at__gte=last.run.started_at)
        came_back = (last.run.agent_id, last.run.status) == (self.hold.setup.agent_id, RunStatus.POSTPONED)
        return last if came_back and not retried.exists() else None

    def _checked(self, arguments: JsonObject, grants: Sequence[Grant]) -> tuple[JsonObject, list[str]]:
        """The arguments with their pins filled in, and the pinned names."""
        as_received = self.scope.including(data=self.scope.documents["received"].exact)
        for grant in grants:
            for field, source in grant.pin.items():
                try:
                    value = template(source, "case")(as_received)
                except ExpressionError as error:
                    raise Invalid.field(field, f"This is pinned to the case, which does not have it. {error}") from None
                if field in arguments and not reasons.same(arguments[field], value):
                    raise Invalid.field(field, "This is fixed by the case. Leave it out.")
                arguments = arguments | {field: value}
        try:
            check_data(arguments)
        except ValueError as error:
            raise Invalid.field("arguments", str(error)) from None
        if faults := argument_faults(self.tool.schema, arguments):
            raise Invalid(faults)
        return arguments, list({field: None for grant in grants for field in grant.pin})

    def _reasons(self, call: Call, grants: Sequence[Grant], safe: bool) -> dict[str, str]:
        earlier, same_tool = reasons.effects(self.history), self._same_tool(self.history)
        # An error from a service does not prove that it did nothing.
        tried = [each for each in same_tool if each in earlier or each.status == Call.Status.FAILED]
        why: dict[str, str] = {}
        if not self.tool.read_only:
            why |= reasons.repeat_reasons(call, self._same_tool(earlier), safe)
            # The same key lets a service drop the repeat. Only a person's "do it twice" gets a new one.
            twin = next((each for each in reversed(tried) if reasons.same(each.arguments, call.arguments)), None)
            if twin is not None and (safe or twin.status != Call.Status.SUCCEEDED):
                call.idempotency_key = twin.idempotency_key
                if twin.status in reasons.UNCERTAIN:
                    earlier, tried = ([each for each in calls if each is not twin] for calls in (earlier, tried))
        scopes = [self.scope]
        # An edit must not take a call past its approvers, so conditions also read what the edit replaced.
        if first := overwritten(self.case.id):
            scopes.append(self.scope.including(received=self.ledger.contents[self.case.id].received() | first))
        for grant in grants:
            for scope in reversed(scopes):
                why |= reasons.approval_reasons(grant, self.tool.read_only, scope, call.arguments, earlier, tried)
            why |= reasons.rejection_reasons(grant, same_tool)
        return why

    def _is_approved(self, call: Call, live: Grant, why: dict[str, str]) -> bool:
        """An approval covers exactly its arguments, under today's policy, and one sending unless repeats are safe."""
        request = call.request
        if request is None or request.status != Request.Status.APPROVED or request.policy != live.policy.stored():
            return False
        repeats = reasons.DOUBTS & why.keys()
        spent = any(each.request_id == request.id and each.status in reasons.UNCERTAIN for each in self.history)
        return reasons.same(request.arguments, call.arguments) and not (
            repeats - request.reasons.keys() or (repeats and spent)
        )
