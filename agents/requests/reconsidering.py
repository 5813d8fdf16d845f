from agents.engine.ledger import Ledger
from agents.engine.suspending import close_request
from agents.models import Agent, Request
from agents.specs import AgentSpec


def reconsider_requests(agent: Agent, live: AgentSpec) -> None:
    """Withdraw approvals whose tool was revoked or whose approvers changed. Their runs then meet the new grant."""
    waiting = Request.objects.filter(agent=agent, status=Request.Status.OPEN).exclude(tool="")
    if not waiting.exists():
        return
    ledger = Ledger()
    ledger.lock(waiting.values_list("case_id", flat=True))
    for request in waiting.filter(case_id__in=ledger.cases):
        grant = live.grant(request.connection, request.tool)
        if grant is None:
            close_request(ledger, request, Request.Status.WITHDRAWN, "The agent may no longer use this tool.")
        elif grant.policy.stored() != request.policy:
            close_request(ledger, request, Request.Status.WITHDRAWN, "The rules for approving this have changed.")
    ledger.save()
