"""Agents, their revisions and the documents that they share."""

from typing import Annotated

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from agents import drafts
from agents.budgets import month_usage
from agents.describing import describe_agent, describe_revision
from agents.documents import DocumentText, describe_document, save_document
from agents.engine.pausing import pause_agent, resume_agent
from agents.models import Agent, Document, Source
from agents.specs import AgentSpec
from casework.api.base import Endpoint, reply
from casework.api.paging import Page, paged, paged_by_slug
from core.validation import Id, Input, Named, Note, parse


def _described(endpoint: Endpoint, slug: str) -> HttpResponse:
    agent = endpoint.actor.find(Agent, slug=slug)
    return reply(describe_agent(agent) | {"usage": month_usage(agent.workspace_id, agent.id)})


class AgentsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, self.actor.visible(Agent), lambda agents: list(map(describe_agent, agents)))


class AgentEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return _described(self, slug)


class Pause(Input):
    reason: Note | None = None


class PauseEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        pause_agent(actor=self.actor, agent=self.actor.find(Agent, slug=slug), reason=self.body(Pause).reason)
        return _described(self, slug)


class ResumeEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        self.body(Input)
        resume_agent(actor=self.actor, agent=self.actor.find(Agent, slug=slug))
        return _described(self, slug)


class RevisionPage(Page):
    cursor: Id | None = None


class RevisionsEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        agent, page = self.actor.find(Agent, slug=slug), self.query(RevisionPage)
        revisions = agent.revisions.filter(id__lt=page.cursor) if page.cursor else agent.revisions.all()
        newest = list(revisions.order_by("-id")[: page.limit + 1])
        return paged(self, page, newest, lambda rows: [describe_revision(row, agent) for row in rows], "id")


class Seen(Input):
    seen: Id | None = None


class DraftEndpoint(Endpoint):
    writes_take_query = True

    def put(self, request: Request, slug: str) -> HttpResponse:
        slug, spec = parse(Named, {"slug": slug}).slug, self.body(AgentSpec)
        draft = drafts.save_draft(actor=self.actor, slug=slug, spec=spec, seen=self.query(Seen).seen)
        return reply(describe_revision(draft, draft.agent) | {"faults": drafts.draft_faults(self.actor, slug, spec)})

    def delete(self, request: Request, slug: str) -> HttpResponse:
        drafts.discard_draft(actor=self.actor, agent=self.actor.find(Agent, slug=slug), seen=self.query(Seen).seen)
        return reply({})


class Publish(Seen):
    force: bool = False
    replace_trigger: bool = False


class PublishEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        drafts.publish_draft(actor=self.actor, agent=self.actor.find(Agent, slug=slug), **dict(self.body(Publish)))
        return _described(self, slug)


class RollBack(Input):
    number: Annotated[int, Field(ge=1)]
    replace_trigger: bool = False


class RollBackEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        drafts.roll_back(actor=self.actor, agent=self.actor.find(Agent, slug=slug), **dict(self.body(RollBack)))
        return _described(self, slug)


class DocumentsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, self.actor.visible(Document), lambda rows: list(map(describe_document, rows)))


class DocumentEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return reply(describe_document(self.actor.find(Document, slug=slug)))

    def put(self, request: Request, slug: str) -> HttpResponse:
        slug = parse(Named, {"slug": slug}).slug
        outcome = save_document(actor=self.actor, slug=slug, text=self.body(DocumentText), source=Source.EDITOR)
        return reply(describe_document(self.actor.find(Document, slug=slug)), 201 if outcome == "created" else 200)
