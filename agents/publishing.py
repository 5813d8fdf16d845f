"""Making agents' set-ups live: a new revision each, and the assignments that follow from it."""

from collections.abc import Iterator, Mapping

from django.db.models import Max

from agents.checking import Faults, Surroundings, agent_faults
from agents.connections.models import Connection
from agents.engine.ledger import announce_lanes
from agents.models import Agent, Assignment, Revision
from agents.specs import AgentSpec
from core import db, jsontext
from core.clock import Now
from core.live import hints
from core.validation import Path
from queues import topics
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Workspace
from workspaces.roles import Permission
from workspaces.workspaces import name_from_slug


class CannotPublish(Exception):
    """Each fault's path starts with its agent's slug."""

    def __init__(self, faults: list[tuple[Path, str]], *, trigger_conflict: bool = False) -> None:
        super().__init__(faults)
        self.faults = faults
        self.trigger_conflict = trigger_conflict


def lock_set_up(actor: Actor) -> None:
    """One change to a workspace's wiring at a time, so that what was checked is what gets stored."""
    actor.require(Permission.BUILD)
    Workspace.objects.select_for_update(no_key=True).get(id=actor.workspace.id)


@db.atomic
def publish_agents(*, actor: Actor, specs: Mapping[str, AgentSpec], replace_trigger: bool = False) -> dict[str, str]:
    """Publish together, since agents name each other. Returns "created", "updated" or "unchanged" by slug.

    With `replace_trigger`, another agent that has the trigger on a consumed queue loses it, in a revision of its own.
    """
    lock_set_up(actor)
    agents = {agent.slug: agent for agent in actor.visible(Agent).select_related("live_revision")}
    live = {slug: AgentSpec.model_validate(a.live_revision.spec) for slug, a in agents.items() if a.live_revision}
    queues = {queue.slug: queue for queue in actor.visible(Queue)}
    around = Surroundings(queues, live | dict(specs), set(actor.visible(Connection).values_list("slug", flat=True)))
    if faults := [((slug, *path), text) for slug in specs for path, text in agent_faults(slug, specs[slug], around)]:
        raise CannotPublish(faults)
    others = {slug: spec for slug, spec in live.items() if slug not in specs}
    if conflicts := list(_trigger_conflicts(specs, {} if replace_trigger else others)):
        raise CannotPublish(conflicts, trigger_conflict=True)

    wanted = {**specs, **dict(_without_triggers(others, {q for spec in specs.values() for q in spec.consumes}))}
    outcomes = {slug: _outcome(live.get(slug), spec) for slug, spec in wanted.items()}
    changed = {
        slug: _add_revision(actor, agents.get(slug), slug, wanted[slug])
        for slug in sorted(wanted)
        if outcomes[slug] != "unchanged"
    }
    # All old links go before any new one comes, so that a trigger can move between two agents.
    Assignment.objects.filter(agent__in=changed.values()).delete()
    Assignment.objects.bulk_create(
        Assignment(workspace=actor.workspace, agent=agent, queue=queues[queue], role=role, trigger=trigger)
        for slug, agent in changed.items()
        for role, trigger, names in (
            (Assignment.Role.CONSUMER, True, wanted[slug].consumes),
            (Assignment.Role.PRODUCER, False, wanted[slug].adds_to),
        )
        for queue in names
    )
    announce_lanes({agent.id for agent in changed.values()})
    hints.send(hints.Audience.WEB, [topics.workspace(actor.workspace.id)])
    return outcomes


def _outcome(live: AgentSpec | None, wanted: AgentSpec) -> str:
    if live is None:
        return "created"
    return "unchanged" if jsontext.encode(live.stored()) == jsontext.encode(wanted.stored()) else "updated"


def _trigger_conflicts(specs: Mapping[str, AgentSpec], others: Mapping[str, AgentSpec]) -> Faults:
    holders = {queue: slug for slug, spec in others.items() for queue in spec.consumes}
    for slug, spec in specs.items():
        for place, queue in enumerate(spec.consumes):
            if (holder := holders.setdefault(queue, slug)) != slug:
                mend = (
                    f'To replace it with "{slug}", apply again with replace_trigger=true.'
                    if holder in others
                    else f'To replace it, remove the queue from what "{holder}" consumes; a handover needs no trigger.'
                )
                yield (slug, "consumes", place), f'"{holder}" already has the one trigger on queue "{queue}". {mend}'


def _without_triggers(agents: Mapping[str, AgentSpec], queues: set[str]) -> Iterator[tuple[str, AgentSpec]]:
    for slug, spec in agents.items():
        if queues.intersection(spec.consumes):
            yield slug, spec.model_copy(update={"consumes": [q for q in spec.consumes if q not in queues]})


def _add_revision(actor: Actor, agent: Agent | None, slug: str, spec: AgentSpec) -> Agent:
    assert spec.concurrency
    agent = agent or Agent(workspace=actor.workspace, slug=slug)
    before = agent.live_revision.spec if agent.live_revision else None
    agent.name, agent.kind, agent.concurrency = spec.name or name_from_slug(slug), spec.kind, spec.concurrency
    agent.save()
    agent.live_revision = Revision.objects.create(
        workspace=actor.workspace,
        agent=agent,
        number=agent.revisions.aggregate(last=Max("number", default=0))["last"] + 1,
        kind=spec.kind,
        spec=spec.stored(),
        author=actor.name,
        published_at=Now(),
    )
    agent.save(update_fields=["live_revision"])
    audit.record(actor, "agent.published", agent.id, slug, before=before, after=spec.stored())
    return agent
