import hashlib
from typing import Annotated

from pydantic import Field

from agents.models import Document, Source
from agents.publishing import lock_set_up
from agents.reach import live_specs, may_instruct
from core import db, jsontext, limits
from core.errors import Conflict, Forbidden
from core.jsontext import JsonObject
from core.validation import FILLED, Input, Name
from workspaces import audit
from workspaces.actor import Actor
from workspaces.workspaces import name_from_slug


class DocumentText(Input):
    title: Name | None = None
    text: Annotated[str, Field(max_length=limits.DOCUMENT_CHARS), FILLED]


def describe_document(document: Document) -> JsonObject:
    return {"slug": document.slug, "title": document.title, "text": document.text}


def fingerprint(document: Document) -> str:
    return hashlib.sha256(jsontext.encode(describe_document(document))).hexdigest()


def _require_its_readers(actor: Actor, slug: str) -> None:
    """A document instructs every agent that reads it."""
    live = live_specs(actor.workspace.id)
    if not all(may_instruct(actor, reader, live) for reader, spec in live.items() if slug in spec.documents):
        raise Forbidden(f'An agent that you may not change reads "{slug}", so you cannot change that either.')


@db.atomic
def save_document(
    *, actor: Actor, slug: str, text: DocumentText, source: Source, force: bool = False, seen: str | None = None
) -> str:
    """Runs that start from now on read the new text. Returns "created", "updated" or "unchanged".

    `seen` is the fingerprint of the text that the edit started from, or "" for a new document.
    """
    lock_set_up(actor)
    wanted = {"title": text.title or name_from_slug(slug), "text": text.text}
    document, created = Document.objects.select_for_update().get_or_create(
        workspace=actor.workspace, slug=slug, defaults=wanted | {"source": source}
    )
    before = None if created else {"title": document.title, "text": document.text}
    if before == wanted:
        return "unchanged"
    _require_its_readers(actor, slug)
    if seen is not None and not created and seen != fingerprint(document):
        raise Conflict("Someone has changed this document since you opened it.", code="document_changed")
    if (document.source, source) == (Source.EDITOR, Source.FILE) and not force:
        mend = "Put that change in the file, or overwrite it by applying with force=true."
        raise Conflict(f"This document was changed in the editor. {mend}", code="edited_since")
    Document.objects.filter(id=document.id).update(**wanted, source=source)
    audit.record(actor, "document.saved", document.id, slug, before=before, after=wanted)
    return "created" if created else "updated"
