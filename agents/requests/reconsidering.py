"""What publishing an agent means for its open requests."""

from agents.engine.ledger import Ledger
from agents.engine.suspending import address, close_request, record_on_timeline
from agents.models import Agent, Request
from agents.requests.asking import policy_under
from agents.specs import AgentSpec
from queues.vocabulary import EventType


def reconsider_requests(agent: Agent, live: AgentSpec) -> None:
    waiting = Request.objects.filter(agent=agent, status=Request.Status.OPEN)
    if not waiting.exists():
        return
    ledger = Ledger()
    ledger.lock(waiting.values_list("case_id", flat=True))
    for request in waiting.filter(case_id__in=ledger.cases):
        if not request.tool:
            _readdress(ledger, request, live)
        # A withdrawn call's run resumes and meets the new grant.
        elif (grant := live.grant(request.connection, request.tool)) is None:
            close_request(ledger, request, Request.Status.WITHDRAWN, "The agent may no longer use this tool.")
        elif grant.policy.stored() != request.policy:
            close_request(ledger, request, Request.Status.WITHDRAWN, "The rules for approving this have changed.")
    ledger.save()


def _readdress(ledger: Ledger, request: Request, live: AgentSpec) -> None:
    """A question or a worker's approval stays open, for those whom the agent now asks."""
    policy = policy_under(live.asks, request.policy)
    if policy.stored() != request.policy:
        address(ledger, request, policy)
        request.version += request.decisions.exists()
        request.save()
        record_on_timeline(ledger, request, EventType.REQUEST_REMINDED, {"to": request.addressees})
