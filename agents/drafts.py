"""The editor's actions: draft, publish and roll back. Saving a draft replaces it, so a revision never changes."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from agents.budgets import unpriced_caps
from agents.models import Agent, Revision, Source
from agents.publishing import CannotPublish, copy_settings, lock_set_up, publish_agents, set_up_faults, store_revision
from agents.reach import live_specs
from agents.specs import AgentSpec
from core import db
from core.errors import Conflict, Invalid, NotFound
from core.validation import Path, spell_path
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


def _by_field(faults: Iterable[tuple[Path, str]]) -> dict[str, list[str]]:
    errors = defaultdict(list)
    for path, message in faults:
        errors[spell_path(path)].append(message)
    return dict(errors)


def draft_of(agent: Agent) -> Revision | None:
    return agent.revisions.filter(published_at=None).first()


def latest_of(agent: Agent) -> Revision:
    """What an edit starts from. An agent always has a draft or a live revision."""
    latest = draft_of(agent) or agent.live_revision
    assert latest
    return latest


def draft_faults(actor: Actor, slug: str, spec: AgentSpec) -> dict[str, list[str]]:
    """What would stop this from being published, by field."""
    faults = set_up_faults(actor, {slug: spec}, live_specs(actor.workspace.id))
    return _by_field((path[1:], message) for path, message in faults)


def _refuse_if_replaced(agent: Agent | None, seen: UUID | None) -> None:
    if agent and seen is not None and (latest := latest_of(agent)).id != seen:
        raise Conflict(f"{latest.author} has changed this agent since you opened it.", code="draft_changed")


@db.atomic
def save_draft(*, actor: Actor, slug: str, spec: AgentSpec, seen: UUID | None = None) -> Revision:
    """A draft may still have faults. `seen` is the draft or live revision that the edit started from."""
    lock_set_up(actor)
    if agent := Agent.objects.filter(workspace=actor.workspace, slug=slug).first():
        if agent.id in actor.barred(Agent):
            raise Conflict(f'The slug "{slug}" is taken. Choose another.', code="slug_taken")
        actor.require(Permission.BUILD, agent)
    _refuse_if_replaced(agent, seen)
    agent = agent or Agent(workspace=actor.workspace, slug=slug)
    if agent.live_revision_id is None:
        copy_settings(actor, agent, spec)
    before = agent.revisions.order_by("-number").values_list("spec", flat=True).first()
    agent.revisions.filter(published_at=None).delete()
    audit.record(actor, "agent.drafted", agent.id, slug, before=before, after=spec.stored())
    return store_revision(actor, agent, spec, Source.EDITOR, draft=True)


def refuse_if_published_since(*, actor: Actor, agent: Agent, live: UUID | None) -> None:
    """For one who publishes after looking at a diff against `live`. Call it in the same transaction."""
    lock_set_up(actor)
    if (now := actor.find(Agent, id=agent.id).live_revision) and now.id != live:
        raise Conflict(
            f"{now.author} has just published revision {now.number}. Look at the changes again.", code="edited_since"
        )


def _existing_draft(agent: Agent) -> Revision:
    if (draft := draft_of(agent)) is None:
        raise NotFound(f"{agent.slug} has no draft.")
    return draft


@db.atomic
def discard_draft(*, actor: Actor, agent: Agent, seen: UUID | None = None) -> None:
    """An agent that was never published goes with its draft."""
    lock_set_up(actor, agent)
    agent = actor.find(Agent, id=agent.id)
    draft = _existing_draft(agent)
    _refuse_if_replaced(agent, seen)
    audit.record(actor, "agent.draft_discarded", agent.id, agent.slug, before=draft.spec)
    (draft if agent.live_revision_id else agent).delete()


def _publish(actor: Actor, agent: Agent, revision: Revision, replace_trigger: bool) -> None:
    specs = {agent.slug: AgentSpec.model_validate(revision.spec)}
    try:
        publish_agents(actor=actor, specs=specs, source=Source.EDITOR, replace_trigger=replace_trigger)
    except CannotPublish as error:
        refusal = Invalid(_by_field((path[1:], message) for path, message in error.faults))
        raise (
            Conflict(refusal.detail, code=error.conflict, errors=refusal.errors) if error.conflict else refusal
        ) from None
    for _, sentence in unpriced_caps(actor.workspace):
        raise Invalid.field("connection", sentence, code="price_unknown")


@db.atomic
def publish_draft(
    *, actor: Actor, agent: Agent, seen: UUID | None = None, replace_trigger: bool = False, force: bool = False
) -> None:
    lock_set_up(actor, agent)
    agent = actor.find(Agent, id=agent.id)
    draft = _existing_draft(agent)
    _refuse_if_replaced(agent, seen)
    if (live := agent.live_revision) and live.created_at > draft.created_at and not force:
        mend = 'Save the draft again with that change in it, or undo it by publishing with "force".'
        raise Conflict(f"{live.author} published revision {live.number} after this draft. {mend}", code="edited_since")
    _publish(actor, agent, draft, replace_trigger)
    draft.delete()


@db.atomic
def roll_back(*, actor: Actor, agent: Agent, number: int, replace_trigger: bool = False) -> None:
    """Publish an earlier revision's set-up again, as a new revision."""
    lock_set_up(actor, agent)
    revision = actor.visible(Revision).filter(agent=agent, number=number, published_at__isnull=False).first()
    if revision is None:
        raise NotFound(f"{agent.slug} has no revision {number}.")
    _publish(actor, agent, revision, replace_trigger)
