import logging
import runpy
import socket
import threading

import uvicorn
from django.db import connection

from agents.connections.saving import save_connection
from agents.connections.specs import DEFAULT_URLS, ModelConnection, parse_connection
from agents.engine.adding import add_cases
from casework import places
from casework.demo.complaints import complaint
from casework.designer.applying import apply_process
from casework.public_url import sign_in_url
from core import db
from core.errors import Conflict, Invalid
from core.validation import parse
from queues.counts import counts
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.api_keys import create_api_key
from workspaces.models import ApiKey, Membership
from workspaces.workspaces import NewWorkspace, WorkspaceChange, change_workspace, create_workspace

logger = logging.getLogger(__name__)

SLUG, OWNER, KEY_NAME = "demo", "owner@demo.example", "Demo"
EXAMPLE = places.shipped("examples") / "escalation"
SECONDS_BETWEEN = 3
LONGEST_LINE = 5
# A model costs money, so a demo that is left running must not go on calling it.
MOST_FOR_RULES, MOST_FOR_MODEL = 5_000, 50

BY_RULES = (
    "A demo, with made-up complaints. No model is configured, so these agents are rules agents that match on words."
    " Start it with --model to have them follow written procedures. Credits of $200 or more wait in your inbox."
)
BY_MODEL = "A demo, with made-up complaints. Its agents follow their written procedures with the model {model}."


def _connection(model: str, url: str | None, key: str) -> ModelConnection:
    provider, _, name = model.partition(":")
    if provider not in DEFAULT_URLS:
        if url is None:
            raise Invalid.field("--model", "Write openai:NAME or anthropic:NAME, or give --model-url too.")
        provider, name = "openai-compatible", model
    elif not key:
        raise Invalid.field("--model", f"Put the API key for {provider} in CASEWORK_MODEL_KEY.")
    return parse(ModelConnection, {"kind": "model", "provider": provider, "model": name, "url": url, "secret": key})


def serve_bank(listener: socket.socket) -> None:
    bank = runpy.run_path(str(EXAMPLE / "bank.py"))["open_bank"](None)
    uvicorn.Server(uvicorn.Config(bank.streamable_http_app(), log_config=None, ws="none")).run([listener])


class Demo:
    """The escalation example in a workspace of its own. Starting it again keeps its cases and resets its agents."""

    @db.atomic
    def __init__(self, *, bank_url: str, model: str | None, model_url: str | None, model_key: str) -> None:
        try:
            owner = Membership.objects.get(workspace__slug=SLUG, user__email=OWNER)
        except Membership.DoesNotExist:
            try:
                owner = create_workspace(new=NewWorkspace(slug=SLUG, owner=OWNER))
            except Conflict:
                raise Conflict(f'A workspace "{SLUG}" exists that is not the demo. Use another data folder.') from None
        actor = Actor.of(owner)
        save_connection(actor=actor, slug="bank", spec=parse_connection({"kind": "mcp", "url": bank_url}))
        if model:
            save_connection(actor=actor, slug="main", spec=_connection(model, model_url, model_key))
        process = EXAMPLE / ("procedures.yaml" if model else "rules.yaml")
        apply_process(actor=actor, source=process.read_bytes(), replace_trigger=True, force=True)
        description = BY_MODEL.format(model=model) if model else BY_RULES
        change = parse(WorkspaceChange, {"description": description, "postpone_minimum": "10s"})
        change_workspace(actor=actor, change=change)
        ApiKey.objects.filter(membership=owner, name=KEY_NAME).delete()
        self.api_key = create_api_key(actor=actor, membership=owner, name=KEY_NAME)
        self.sign_in_url = sign_in_url(owner.user, f"/w/{SLUG}/")
        self.mailbox = Actor.platform(owner.workspace, "Demo mailbox")
        self.queue = actor.find(Queue, slug="complaints")
        self.most = MOST_FOR_MODEL if model else MOST_FOR_RULES

    def welcome(self) -> str:
        return (
            f"\nThe Casework demo is running. Sign in with this link, which works once:\n\n    {self.sign_in_url}\n\n"
            f"API key: {self.api_key}\nFor another link: casework sign-in-link {OWNER}\nStop with Ctrl-C."
        )

    def send_complaints(self, stop: threading.Event) -> None:
        sent = 0
        while sent < self.most:
            try:
                if counts([self.queue.id])[self.queue.id]["pending"] < LONGEST_LINE:
                    add_cases(actor=self.mailbox, queue=self.queue, cases=[complaint(sent)])
                    sent += 1
            except db.OUTAGE_ERRORS as error:
                logger.warning("The database is out of reach: %s", error)
                connection.close()
            if stop.wait(SECONDS_BETWEEN):
                return
