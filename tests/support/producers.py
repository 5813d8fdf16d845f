from agents.dispatch import dispatch_pass
from agents.engine.producing import start_producer
from agents.models import Agent
from queues.new_cases import NewCase


def start(tenant, agent="finder", **fields):
    """Start a producer run as a schedule would, and return its input's id."""
    agent = Agent.objects.get(workspace=tenant.workspace, slug=agent)
    new = NewCase(**{"title": "Tick"} | fields)
    return str(start_producer(actor=tenant.actor, agent=agent, new=new, source={"kind": "schedule"}).id)


def invoices(number, first=0):
    return [{"title": f"Invoice {n}", "key": f"INV-{n}"} for n in range(first, first + number)]


def dispatch():
    while dispatch_pass():
        pass
