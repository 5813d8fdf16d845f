from collections import defaultdict
from functools import cached_property

from django import forms
from django.contrib import messages
from django.utils.text import slugify

from agents.documents import DocumentText, fingerprint, save_document
from agents.models import Agent, Document, Source
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from core.errors import Conflict, Invalid, Problem
from core.validation import Named, parse
from workspaces.roles import Permission


def _readers(page: Page) -> dict[str, list[str]]:
    """By document, the agents whose live set-up has it."""
    readers = defaultdict(list)
    live = page.actor.visible(Agent).exclude(live_revision=None).order_by("name")
    for agent, spec in live.values_list("slug", "live_revision__spec"):
        for document in spec.get("documents", ()):
            readers[document].append(agent)
    return readers


class DocumentsPage(Page):
    template = "console/documents/list.html"

    @property
    def rows(self) -> list[tuple[Document, list[str]]]:
        readers = _readers(self)
        return [(each, readers[each.slug]) for each in self.actor.visible(Document).defer("text").order_by("title")]


class DocumentForm(ActionForm):
    permission = Permission.BUILD

    title = Text(label="Title")
    slug = Text(label="Slug", help_text="Its name in process files. Made from the title if left blank.")
    text = Text(label="Text", widget=forms.Textarea({"rows": 18}))
    seen = Text(widget=forms.HiddenInput())
    # Sent by the button that saves over someone else's change.
    over = Text()

    overtaken = False

    def refuse(self, problem: Problem) -> None:
        self.overtaken = problem.code == "document_changed"
        super().refuse(problem)


class DocumentPage(Page):
    template = "console/documents/page.html"
    form_classes = {"save": DocumentForm}

    def load(self) -> None:
        self.document = self.actor.find(Document, slug=self.kwargs["slug"]) if "slug" in self.kwargs else None
        if self.document is None:
            self.actor.require(DocumentForm.permission)
            return
        self.fingerprint = fingerprint(self.document)
        if form := self.forms.get("save"):
            form.initial = {"title": self.document.title, "text": self.document.text, "seen": self.fingerprint}

    @cached_property
    def readers(self) -> list[str]:
        return _readers(self)[self.document.slug] if self.document else []

    def on_save(self, form: DocumentForm) -> str:
        typed = form.cleaned_data
        text = parse(DocumentText, {"title": typed["title"], "text": typed["text"]})
        slug = self.document.slug if self.document else typed["slug"] or slugify(typed["title"])[:63]
        slug, seen = parse(Named, {"slug": slug}).slug, typed["over"] or typed["seen"]
        try:
            save_document(actor=self.actor, slug=slug, text=text, source=Source.EDITOR, seen=seen)
        except Conflict:
            if self.document:
                raise
            raise Invalid.field("slug", f'There is already a document "{slug}". Choose another slug.') from None
        messages.success(self.request, "Saved. Runs that start from now on read this text.")
        return self.url("documents")
