"""One of everything that an address can name, with marker text in whatever it holds."""

from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from agents.connections.models import Connection
from agents.models import Agent, Call, Request, Step
from casework.intake.importing import import_pass
from casework.oversight.models import Alert
from casework.triggers import history
from casework.triggers.models import Firing, Outcome, Trigger
from queues.models import Queue
from tests.support.browser import client_of
from tests.support.receiver import deliver, log
from workspaces.models import AuditEntry

QUEUE, AGENT, CONNECTION = KINDS = ("queue", "agent", "connection")
# By name, what a thing is hidden with. The rest belong to the workspace as a whole.
TIES = {
    name: set(kinds)
    for kinds, names in {
        (QUEUE,): """queue queue_id checks parts case failed attachment asking approval question doubt notice
            import running_import draft_import view bulk bulk_draft hook hook_id token""",
        (AGENT,): "worker worker_id clerks producer draft revision schedule input open_input",
        (QUEUE, AGENT): "run call taken",
        (CONNECTION,): "connection mailbox",
        (QUEUE, CONNECTION): "mail message",
    }.items()
    for name in names.split()
}
EVERYONE = ["owner", "admin", "manager", "builder", "operator"]


def marker(wing, kind=""):
    """One word, so that it survives in a slug, a file name or a clipped title."""
    return f"zq{wing}{kind}"


class Wing:
    """Queues, agents and connections that work together, and all that hangs on them."""

    def __init__(self, tenant, name, url):
        self.tenant, self.name, self.url = tenant, name, url
        self.of_queue, self.of_agent, self.of_connection = (marker(name, kind) for kind in KINDS)
        slugs = "queue checks parts worker clerks producer connection mailbox hook schedule mail"
        self.things = {thing: f"{name}-{thing}" for thing in slugs.split()}
        self._set_up()

    def __getattr__(self, name):
        return self.things[name]

    @property
    def shareable(self):
        kinds = {
            "queues": "queue checks parts",
            "agents": "worker clerks producer",
            "connections": "connection mailbox",
        }
        return [f"{kind}/{self.things[name]}" for kind, names in kinds.items() for name in names.split()]

    def _set_up(self):
        look = {"name": "look", "description": self.of_connection, "method": "GET", "path": f"/{self.of_connection}"}
        service = {"kind": "http", "url": f"{self.url}/{self.of_connection}", "operations": [look]}
        mailbox = {"kind": "imap", "host": "127.0.0.1", "username": self.of_connection, "secret": "secret"}
        self.tenant.call("PUT", f"/connections/{self.connection}", service)
        self.tenant.call("PUT", f"/connections/{self.mailbox}", mailbox)

        schema = {"type": "object", "properties": {"amount": {"type": "integer", "title": self.of_queue}}}
        queue = {"name": self.of_queue, "schema": schema}
        agent = {"kind": "worker", "name": self.of_agent, "procedure": self.of_agent, "adds_to": [self.parts]}
        self.spec = agent | {"consumes": [self.queue], "concurrency": 50, "lease": "1h"}
        agents = {self.worker: self.spec, self.clerks: agent | {"kind": "people", "consumes": [self.checks]}}
        queues = dict.fromkeys((self.queue, self.checks, self.parts), queue)
        self.tenant.post("/process", {"queues": queues, "agents": agents | {self.producer: agent}})

    def publish(self, **change):
        self.tenant.call("PUT", f"/agents/{self.worker}/draft", self.spec | change)
        self.tenant.post(f"/agents/{self.worker}/publish")

    def new_case(self, **fields):
        text = self.of_queue
        return {"title": text, "data": {text: text}, "labels": [text], "key": f"{text}-{uuid4()}"} | fields

    def start(self):
        case = self.tenant.add(self.queue, **self.new_case(correlation_id="shared"))
        return case, self.tenant.start(self.worker)

    def furnish(self, assignee):
        self.things["case"], self.things["run"] = self.start()
        for step in (self._fill_case, self._ask, self._produce, self._import, self._add_triggers, self._alert):
            step()
        self._oversee(assignee)
        self.publish(concurrency=60)
        draft = self.tenant.call("PUT", f"/agents/{self.worker}/draft", self.spec | {"concurrency": 70})
        worker = Agent.objects.get(slug=self.worker)
        self.things |= {"draft": draft["id"], "revision": worker.live_revision_id, "worker_id": worker.id}
        self.things["queue_id"] = Queue.objects.get(slug=self.queue).id
        for queue in (self.queue, self.checks, self.checks):
            self.tenant.add(queue, **self.new_case())
        self.things["taken"] = self.tenant.start(self.clerks)

    def _fill_case(self):
        post, text = self.tenant.post, self.of_queue
        post(f"/runs/{self.run}/update", {"data": {"more": text}, "note": text})
        post(f"/runs/{self.run}/cases", self.new_case(queue=self.parts))
        post(f"/cases/{self.case}/signals", {"name": "paid", "data": {"by": text}})
        post(f"/cases/{self.case}/comments", {"text": f"@builder @operator @viewer {text}"})
        attached = post(f"/cases/{self.case}/attachments", files={"file": (f"{text}.txt", text.encode())})
        of_run = {"workspace": self.tenant.workspace, "run_id": self.run, "case_id": self.case}
        said = {"text": f"{text} {self.of_agent}"}
        Step.objects.create(**of_run, attempt=1, number=1, kind="reply", content=said)
        tool = {"connection": self.connection, "tool": "look", "read_only": True, "status": "succeeded"}
        call = Call.objects.create(**of_run, **tool, step=1, idempotency_key=self.run, asked=said, arguments=said)
        self.things |= {"attachment": attached["attachments"][0]["id"], "call": call.id}

    def _ask(self):
        approval = {"kind": "approval", "arguments": {"to": self.of_queue}}
        for name, fields in {"question": {}, "doubt": approval, "approval": approval}.items():
            self.things["asking"], run = self.start()
            request = {"title": self.of_queue, "roles": EVERYONE} | fields
            self.things[name] = self.tenant.post(f"/runs/{run}/requests", request)["id"]
        Request.objects.filter(id=self.doubt).update(reasons={"unknown_outcome": self.of_queue})

    def _produce(self):
        def run_now():
            return self.tenant.post(f"/agents/{self.producer}/run", {"message": self.of_agent})["id"]

        self.things["input"] = run_now()
        self.tenant.settle(self.tenant.start(self.producer), "fail", reason=self.of_agent)
        self.things["open_input"] = run_now()

    def _import(self):
        name, content = f"{self.of_queue}.csv", f"title,amount\n{self.of_queue},1\n{self.of_queue},many\n".encode()

        def upload():
            return self.tenant.post(f"/queues/{self.parts}/imports", files={"file": (name, content)})["id"]

        draft = {"action": "import", "file": SimpleUploadedFile(name, content)}
        page = client_of(self.tenant).post(f"/w/{self.tenant.workspace.slug}/queues/{self.queue}/", draft)
        self.things |= {"import": upload(), "draft_import": page.url.split("/")[-2]}
        import_pass()
        self.upload = upload

    def _add_triggers(self):
        adding = {"name": self.of_queue, "add": {"queue": self.queue, "title": self.of_queue}}
        for slug, spec in {
            self.hook: {"kind": "webhook"} | adding,
            self.mail: {"kind": "email", "connection": self.mailbox} | adding,
            self.schedule: {
                "kind": "schedule",
                "name": self.of_agent,
                "every": "hour",
                "run": {"agent": self.producer},
            },
        }.items():
            self.tenant.call("PUT", f"/triggers/{slug}", spec)
        hook, mail = (Trigger.objects.get(slug=slug) for slug in (self.hook, self.mail))
        history.record(hook, Outcome.SKIPPED, "filtered", self.of_queue, title=self.of_queue)
        history.record(mail, Outcome.SET_ASIDE, "unreadable", self.of_queue, title=self.of_queue, uid=1)
        token = self.tenant.post(f"/triggers/{self.hook}/secret")["secret"]
        self.things |= {"hook_id": hook.id, "token": token, "message": Firing.objects.get(trigger=mail).id}

    def _alert(self):
        for kind, field, subject in (
            ("oldest_case", QUEUE, Queue.objects.get(slug=self.queue)),
            ("no_live_worker", AGENT, Agent.objects.get(slug=self.worker)),
            ("connection_broken", CONNECTION, Connection.objects.get(slug=self.connection)),
        ):
            said = dict.fromkeys(("title", "text"), marker(self.name, field)) | {field: subject, "kind": kind}
            Alert.objects.create(
                workspace=self.tenant.workspace, subject_id=subject.id, last_seen_at=timezone.now(), **said
            )

    def _oversee(self, assignee):
        def post(path, body):
            return self.tenant.post(f"/queues/{self.queue}/{path}", body)

        self.things["failed"], run = self.start()
        self.tenant.settle(run, "fail", reason=self.of_queue)
        post("failures/assign", {"cause": "none", "reason": self.of_queue, "to": assignee})
        post("views", {"name": self.of_queue})
        retry = {"action": "retry", "filter": {}, "reason": self.of_queue}
        self.things |= {
            "view": post("views", {"name": "Mine", "filter": {"search": self.of_queue}})["id"],
            "bulk_draft": post("bulk", retry | {"draft": True})["id"],
            "bulk": post("bulk", retry)["id"],
        }


def furnish_office(tenant, wing):
    """What belongs to the workspace as a whole."""
    text, slug = marker(wing.name), wing.name
    colleague = tenant.teammate("manager", f"{slug}-colleague")
    colleague.user.name = text
    colleague.user.save()
    tenant.call("PATCH", "/workspace", {"name": text, "description": text})
    tenant.call("PUT", f"/webhooks/{slug}-webhook", {"url": f"{wing.url}/{text}", "include_data": True})
    tenant.add(wing.parts, **wing.new_case())
    deliver()
    key = {"name": text, "scopes": ["read"]}
    return {
        "url": wing.url,
        "workspace": tenant.workspace.id,
        "founder": tenant.membership.id,
        "member": colleague.membership.id,
        "user": colleague.user.id,
        "email": colleague.user.email,
        "team": tenant.post("/teams", {"slug": f"{slug}-team", "name": text, "members": [colleague.user.email]})[
            "slug"
        ],
        "invitation": tenant.post("/invitations", {"email": f"{text}@new.example", "role": "viewer"})["id"],
        "key": tenant.post("/keys", key)["id"],
        "own_key": tenant.post("/keys", key)["id"],
        "document": tenant.call("PUT", f"/documents/{slug}-document", {"title": text, "text": text})["slug"],
        "webhook": f"{slug}-webhook",
        "delivery": log(tenant, f"{slug}-webhook")[0]["id"],
        "entry": AuditEntry.objects.filter(workspace=tenant.workspace).latest("id").id,
    }
