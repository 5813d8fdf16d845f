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
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import Page, TextPage, paged, paged_by_slug
from core.validation import Id, Input, Named, Note, parse


def _described(endpoint: Endpoint, slug: str) -> HttpResponse:
    agent = endpoint.actor.find(Agent, slug=slug)
    return reply(describe_agent(agent) | {"usage": month_usage(agent.workspace_id, agent.id)})


class AgentsEndpoint(Endpoint):
    @operation("list_agents", query=TextPage, reply=shapes.Listed[shapes.Agent])
    def get(self, request: Request) -> HttpResponse:
        """List agents."""
        return paged_by_slug(self, self.actor.visible(Agent), lambda agents: list(map(describe_agent, agents)))


class AgentEndpoint(Endpoint):
    @operation("get_agent", reply=shapes.AgentWithUsage)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show an agent."""
        return _described(self, slug)


class Pause(Input):
    reason: Note | None = None


class PauseEndpoint(Endpoint):
    @operation("pause_agent", body=Pause, example={"reason": "The bank is down"}, reply=shapes.AgentWithUsage)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Pause an agent. No run starts or resumes; those under way go on."""
        pause_agent(actor=self.actor, agent=self.actor.find(Agent, slug=slug), reason=self.body(Pause).reason)
        return _described(self, slug)


class ResumeEndpoint(Endpoint):
    @operation("resume_agent", reply=shapes.AgentWithUsage)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Resume an agent."""
        resume_agent(actor=self.actor, agent=self.actor.find(Agent, slug=slug))
        return _described(self, slug)


class RevisionPage(Page):
    cursor: Id | None = None


class RevisionsEndpoint(Endpoint):
    @operation("list_revisions", query=RevisionPage, reply=shapes.Listed[shapes.Revision])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List an agent's revisions. Newest first."""
        agent, page = self.actor.find(Agent, slug=slug), self.query(RevisionPage)
        revisions = agent.revisions.filter(id__lt=page.cursor) if page.cursor else agent.revisions.all()
        newest = list(revisions.order_by("-id")[: page.limit + 1])
        return paged(self, page, newest, lambda rows: [describe_revision(row, agent) for row in rows], "id")


class Seen(Input):
    seen: Id | None = None


class DraftEndpoint(Endpoint):
    @operation(
        "save_draft",
        query=Seen,
        body=AgentSpec,
        example={"kind": "worker", "consumes": ["tickets"], "concurrency": 20},
        reply=shapes.Draft,
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Save an agent's draft.

        With `seen`, the id of the revision that you started from, it is refused if another was saved since.
        """
        slug, spec = parse(Named, {"slug": slug}).slug, self.body(AgentSpec)
        draft = drafts.save_draft(actor=self.actor, slug=slug, spec=spec, seen=self.query(Seen).seen)
        return reply(describe_revision(draft, draft.agent) | {"faults": drafts.draft_faults(self.actor, slug, spec)})

    @operation("discard_draft", query=Seen, reply=shapes.Nothing)
    def delete(self, request: Request, slug: str) -> HttpResponse:
        """Discard an agent's draft."""
        drafts.discard_draft(actor=self.actor, agent=self.actor.find(Agent, slug=slug), seen=self.query(Seen).seen)
        return reply({})


class Publish(Seen):
    force: bool = False
    replace_trigger: bool = False


class PublishEndpoint(Endpoint):
    @operation("publish_draft", body=Publish, example={"replace_trigger": False}, reply=shapes.AgentWithUsage)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Publish an agent's draft."""
        drafts.publish_draft(actor=self.actor, agent=self.actor.find(Agent, slug=slug), **dict(self.body(Publish)))
        return _described(self, slug)


class RollBack(Input):
    number: Annotated[int, Field(ge=1)]
    replace_trigger: bool = False


class RollBackEndpoint(Endpoint):
    @operation("roll_back", body=RollBack, example={"number": 1}, reply=shapes.AgentWithUsage)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Publish an earlier revision again."""
        drafts.roll_back(actor=self.actor, agent=self.actor.find(Agent, slug=slug), **dict(self.body(RollBack)))
        return _described(self, slug)


class DocumentsEndpoint(Endpoint):
    @operation("list_documents", query=TextPage, reply=shapes.Listed[shapes.Document])
    def get(self, request: Request) -> HttpResponse:
        """List documents."""
        return paged_by_slug(self, self.actor.visible(Document), lambda rows: list(map(describe_document, rows)))


class DocumentEndpoint(Endpoint):
    @operation("get_document", reply=shapes.Document)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a document."""
        return reply(describe_document(self.actor.find(Document, slug=slug)))

    @operation(
        "save_document",
        body=DocumentText,
        example={"title": "Refund policy", "text": "Refund within 30 days."},
        reply=shapes.Document,
        status=(200, 201),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Create or replace a document."""
        slug = parse(Named, {"slug": slug}).slug
        outcome = save_document(actor=self.actor, slug=slug, text=self.body(DocumentText), source=Source.EDITOR)
        return reply(describe_document(self.actor.find(Document, slug=slug)), 201 if outcome == "created" else 200)
