"""What an agent's wiring lets it touch, and so who may change it."""

from collections.abc import Callable, Iterable, Mapping
from uuid import UUID

from django.db.models import Q

from agents.checking import Faults
from agents.connections.models import Connection
from agents.models import Agent
from agents.specs import AgentSpec
from core.errors import Forbidden, Invalid
from core.validation import Path
from queues.models import Case, Queue
from workspaces.actor import Actor
from workspaces.models import Shareable
from workspaces.roles import Level, Permission

Specs = Mapping[str, AgentSpec]


def live_specs(workspace_id: UUID) -> dict[str, AgentSpec]:
    """Of every agent, whoever may see it."""
    agents = Agent.objects.filter(workspace_id=workspace_id).exclude(live_revision=None)
    return {slug: AgentSpec.model_validate(spec) for slug, spec in agents.values_list("slug", "live_revision__spec")}


def _closure(first: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    found = list(first)
    for slug in found:
        found += {each for each in following(slug) if each not in found}
    return found


def downstream(slugs: Iterable[str], specs: Specs) -> list[str]:
    """These agents, and all that a case can be handed on to from them."""
    return _closure(slugs, lambda slug: [target for target in specs[slug].hands_over_to if target in specs])


def _upstream(slug: str, specs: Specs) -> list[str]:
    return _closure([slug], lambda target: [sender for sender in specs if target in specs[sender].hands_over_to])


def _links(spec: AgentSpec) -> Iterable[tuple[Path, type[Shareable], str]]:
    for field in ("consumes", "adds_to"):
        yield from (((field, place), Queue, slug) for place, slug in enumerate(getattr(spec, field)))
    yield from ((("hands_over_to", place), Agent, slug) for place, slug in enumerate(spec.hands_over_to))
    yield from ((("tools", place, "connection"), Connection, each.connection) for place, each in enumerate(spec.tools))
    if spec.connection:
        yield ("connection",), Connection, spec.connection


def agents_touching(subject: Shareable) -> list[str]:
    """The agents that use it, or that can be given its cases."""
    specs, link = live_specs(subject.workspace_id), (type(subject), subject.slug)
    linked = {slug for slug, spec in specs.items() if any(each[1:] == link for each in _links(spec))}
    consumers = [slug for slug in linked if isinstance(subject, Queue) and subject.slug in specs[slug].consumes]
    return sorted(linked.union(downstream(consumers, specs)))


class _Barred(dict[tuple[type[Shareable], Level], set[str]]):
    """By kind and level, the slugs of what the actor has less on."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    def __missing__(self, key: tuple[type[Shareable], Level]) -> set[str]:
        rows = key[0]._default_manager.filter(id__in=self.actor.barred(*key))
        return self.setdefault(key, set(rows.values_list("slug", flat=True)))


def _leads_beyond(barred: _Barred, slug: str, specs: Specs) -> bool:
    links = (link for each in downstream([slug], specs) for link in _links(specs[each]))
    return any(name in barred[kind, Level.WORK] for _, kind, name in links)


def _has_barred_cases(actor: Actor, slugs: Iterable[str]) -> bool:
    """Cases stay with an agent, or can be retried or handed back to it, after the wiring that brought them is gone."""
    if not (queues := actor.barred(Queue, Level.WORK)):
        return False
    agents = list(Agent.objects.filter(workspace=actor.workspace, slug__in=slugs).values_list("id", flat=True))
    return Case.objects.filter(Q(agent_id__in=agents) | Q(senders__overlap=agents), queue_id__in=queues).exists()


def _gets_barred_cases(barred: _Barred, slug: str, live: Specs, wanted: Specs) -> bool:
    senders = [(live, each) for each in (_upstream(slug, live) if slug in live else [])]
    senders += [(wanted, each) for each in _upstream(slug, wanted)[1:]]
    wired = any(queue in barred[Queue, Level.WORK] for specs, each in senders for queue in specs[each].consumes)
    return wired or _has_barred_cases(barred.actor, {each for _, each in senders})


def may_instruct(actor: Actor, slug: str, live: Specs) -> bool:
    """Whether the actor holds all the rights that this live agent acts with."""
    barred = _Barred(actor)
    return not (
        slug in barred[Agent, Level.MANAGE]
        or _leads_beyond(barred, slug, live)
        or _gets_barred_cases(barred, slug, live, live)
    )


def require_may_send(actor: Actor, queue: Queue, agent: Agent) -> None:
    """Sending a queue's cases where its wiring does not lead is wiring by hand, and takes the same rights."""
    actor.require(Permission.OPERATE, queue, agent)
    specs = live_specs(actor.workspace.id)
    if agent.slug not in specs:
        raise Invalid.field("agent", f"{agent.slug} is only a draft. Publish it first.")
    if agent.slug not in downstream([slug for slug in specs if queue.slug in specs[slug].consumes], specs):
        may_wire = actor.may(Permission.BUILD, queue, agent) and not _leads_beyond(_Barred(actor), agent.slug, specs)
        if not may_wire:
            raise Forbidden(f"{agent.name} gets no cases of {queue.name}, so only a manager of both can send it any.")


def access_faults(actor: Actor, slug: str, live: Specs, wanted: Specs) -> Faults:
    """Where the agent would reach further than the one who publishes it. `wanted` holds every agent, as it would be."""
    barred = _Barred(actor)
    if slug in barred[Agent, Level.VIEW]:
        yield (), f'The slug "{slug}" is taken. Choose another.'
        return
    if slug in barred[Agent, Level.MANAGE]:
        yield (), "You do not manage this agent. Ask whoever does to share it with you."
        return
    if _gets_barred_cases(barred, slug, live, wanted):
        yield (), "This agent gets cases of a restricted queue that you may not work, so you cannot change it."
        return
    for path, kind, name in _links(wanted[slug]):
        takes_trigger = path[0] == "consumes" and not (slug in live and name in live[slug].consumes)
        level = Level.MANAGE if takes_trigger else Level.WORK
        # What the actor cannot see at all is reported as missing, by the other checks.
        if name in barred[kind, level] - barred[kind, Level.VIEW]:
            yield path, f'This takes {level} access to the {kind._meta.verbose_name} "{name}". Ask whoever manages it.'
        elif kind is Agent and name in wanted and _leads_beyond(barred, name, wanted):
            yield path, f'"{name}" leads to something restricted that you may not use, so you cannot hand over to it.'
