"""Making agents' set-ups live: a new revision each, and the assignments that follow from it."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Max, QuerySet

from agents.checking import Faults, Surroundings, agent_faults
from agents.connections.models import Connection
from agents.engine.ledger import announce_lanes
from agents.models import Agent, Assignment, Document, Revision, Run, Source
from agents.reach import access_faults, live_specs
from agents.requests.reconsidering import reconsider_requests
from agents.specs import DISPATCHED, AgentSpec
from core import db, jsontext
from core.clock import Now
from core.live import hints
from core.validation import Path
from queues import topics
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Team, Workspace
from workspaces.quotas import check_quota
from workspaces.roles import Permission
from workspaces.sharing import share_with_creator
from workspaces.workspaces import name_from_slug


class CannotPublish(Exception):
    """Each fault's path starts with its agent's slug. `conflict` is the code of a refusal that can be overridden."""

    def __init__(self, faults: list[tuple[Path, str]], *, conflict: str = "") -> None:
        super().__init__(faults)
        self.faults = faults
        self.conflict = conflict


def lock_set_up(actor: Actor, *agents: Agent) -> None:
    """One change to a workspace's wiring at a time, so that what was checked is what gets stored."""
    actor.require(Permission.BUILD, *agents)
    Workspace.objects.select_for_update(no_key=True).get(id=actor.workspace.id)


@db.atomic
def publish_agents(
    *, actor: Actor, specs: Mapping[str, AgentSpec], source: Source, replace_trigger: bool = False, force: bool = False
) -> dict[str, str]:
    """Publish together, since agents name each other. Returns "created", "updated" or "unchanged" by slug.

    With `replace_trigger`, another agent that has the trigger on a consumed queue loses it, in a revision of its own.
    A file overwrites what was last published from the editor only with `force`.
    """
    lock_set_up(actor)
    agents = {a.slug: a for a in Agent.objects.filter(workspace=actor.workspace).select_related("live_revision")}
    live = live_specs(actor.workspace.id)
    queues = {queue.slug: queue for queue in Queue.objects.filter(workspace=actor.workspace)}
    faults = list(set_up_faults(actor, specs, live))
    if faults := faults or [
        fault for slug in specs if slug in live for fault in _kind_change(agents[slug], specs[slug])
    ]:
        raise CannotPublish(faults)
    if source == Source.FILE and not force and (edits := list(_later_edits(agents, specs))):
        raise CannotPublish(edits, conflict="edited_since")
    others = {slug: spec for slug, spec in live.items() if slug not in specs}
    if conflicts := list(_trigger_conflicts(specs, {} if replace_trigger else others)):
        raise CannotPublish(conflicts, conflict="trigger_conflict")

    wanted = {**specs, **dict(_without_triggers(others, {q for spec in specs.values() for q in spec.consumes}))}
    outcomes = {slug: _outcome(live.get(slug), spec) for slug, spec in wanted.items()}
    changed = {
        slug: _add_revision(actor, agents.get(slug), slug, wanted[slug], source)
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
    for slug, agent in changed.items():
        reconsider_requests(agent, wanted[slug])
    announce_lanes({agent.id for agent in changed.values()})
    hints.send(hints.Audience.WEB, [topics.workspace(actor.workspace.id)])
    return outcomes


def set_up_faults(actor: Actor, specs: Mapping[str, AgentSpec], live: Mapping[str, AgentSpec]) -> Faults:
    """What would stop the actor from publishing these together. Each path starts with its agent's slug."""
    wanted = {**live, **specs}
    hidden = set(Agent.objects.filter(id__in=actor.barred(Agent)).values_list("slug", flat=True))
    around = _surroundings(actor, {slug: spec for slug, spec in wanted.items() if slug not in hidden})
    for slug, spec in specs.items():
        changes = slug in hidden or _outcome(live.get(slug), spec) != "unchanged"
        refused = list(access_faults(actor, slug, live, wanted)) if changes else []
        yield from (((slug, *path), text) for path, text in refused or agent_faults(slug, spec, around))


def _surroundings(actor: Actor, specs: Mapping[str, AgentSpec]) -> Surroundings:
    named: list[QuerySet[Any]] = [actor.visible(Queue), actor.visible(Document), actor.visible(Team)]
    queues, documents, teams = (set(rows.values_list("slug", flat=True)) for rows in named)
    connections = {connection.slug: connection for connection in actor.visible(Connection)}
    return Surroundings(actor.workspace.id, queues, specs, connections, documents, teams)


def _kind_change(agent: Agent, spec: AgentSpec) -> Faults:
    """Nobody would resume the runs of the old kind. The lock keeps a claim from starting one meanwhile."""
    if agent.kind != spec.kind and not (agent.kind in DISPATCHED and spec.kind in DISPATCHED):
        Agent.objects.select_for_update(no_key=True).get(id=agent.id)
        if runs := Run.objects.filter(agent=agent, ended_at=None).count():
            yield (agent.slug, "kind"), f"It has {runs} open runs as a {agent.kind} agent. Let them end, or stop them."


def _later_edits(agents: Mapping[str, Agent], specs: Mapping[str, AgentSpec]) -> Faults:
    for slug, spec in specs.items():
        live = agents[slug].live_revision if slug in agents else None
        if live and live.source == Source.EDITOR and _outcome(AgentSpec.model_validate(live.spec), spec) == "updated":
            edit = f"{live.author} changed this agent in the editor (revision {live.number})."
            yield (slug,), f"{edit} Put that change in the file, or overwrite it by applying with force=true."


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


def store_revision(actor: Actor, agent: Agent, spec: AgentSpec, source: Source, *, draft: bool) -> Revision:
    """A draft has the number 0 until it is published."""
    return Revision.objects.create(
        workspace=actor.workspace,
        agent=agent,
        number=0 if draft else agent.revisions.aggregate(last=Max("number", default=0))["last"] + 1,
        kind=spec.kind,
        spec=spec.stored(),
        author=actor.name,
        source=source,
        published_at=None if draft else Now(),
    )


def copy_settings(actor: Actor, agent: Agent, spec: AgentSpec) -> None:
    assert spec.concurrency
    new = agent._state.adding
    agent.name, agent.kind, agent.concurrency = spec.name or name_from_slug(agent.slug), spec.kind, spec.concurrency
    agent.save(update_fields=None if new else ["name", "kind", "concurrency"])
    if new:
        check_quota(actor.workspace, "agents", Agent)
        share_with_creator(actor, agent)


def _add_revision(actor: Actor, agent: Agent | None, slug: str, spec: AgentSpec, source: Source) -> Agent:
    agent = agent or Agent(workspace=actor.workspace, slug=slug)
    before = agent.live_revision.spec if agent.live_revision else None
    copy_settings(actor, agent, spec)
    agent.live_revision = store_revision(actor, agent, spec, source, draft=False)
    agent.not_before = None
    agent.save(update_fields=["live_revision", "not_before"])
    audit.record(actor, "agent.published", agent.id, slug, before=before, after=spec.stored())
    return agent
