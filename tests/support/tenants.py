import textwrap
from dataclasses import dataclass, replace
from functools import cached_property

import httpx2
from django.core.wsgi import get_wsgi_application

from core import outbound
from tests.support.contract import check_reply
from tests.support.waiting import eventually
from workspaces.actor import Actor
from workspaces.api_keys import create_api_key
from workspaces.members import add_member
from workspaces.models import Membership
from workspaces.workspaces import NewWorkspace, create_workspace

HELPDESK = """
queues: {tickets: {}, follow-ups: {}}
agents:
  helpdesk: {kind: worker, consumes: [tickets], adds_to: [follow-ups], hands_over_to: [expert], concurrency: 10}
  expert: {kind: worker, concurrency: 2}
"""


@dataclass
class Tenant:
    """One member of a workspace, calling the API: in this process, or over HTTP after `at`."""

    membership: Membership
    key: str
    url: str | None = None

    @classmethod
    def create(cls, slug):
        return cls._with_key(create_workspace(new=NewWorkspace(slug=slug, owner=f"owner@{slug}.example")))

    @classmethod
    def _with_key(cls, membership, url=None):
        return cls(membership, create_api_key(actor=Actor.of(membership), membership=membership, name="Tests"), url)

    def teammate(self, role, name=None):
        email = f"{name or role}@{self.workspace.slug}.example"
        return self._with_key(add_member(actor=self.actor, email=email, role=role), self.url)

    def at(self, url):
        return replace(self, url=url)

    @property
    def actor(self):
        return Actor.signed_in(self.user, self.workspace.slug)

    @property
    def user(self):
        return self.membership.user

    @property
    def workspace(self):
        return self.membership.workspace

    @cached_property
    def http(self):
        return httpx2.Client(
            base_url=f"{self.url or 'http://localhost'}/api/v1",
            transport=None if self.url else httpx2.WSGITransport(get_wsgi_application()),
            headers={"Authorization": f"Bearer {self.key}"},
            verify=outbound.tls_context(),
            event_hooks={"response": [check_reply]},
            timeout=60,
            trust_env=False,
        )

    def call(self, method, path, json=None, *, status=None, **options):
        """The reply's JSON, after checking that it succeeded or has `status`."""
        reply = self.http.request(method, path, json=json, **options)
        assert reply.status_code == status if status else reply.is_success, f"{reply.status_code} {reply.text}"
        return reply.json()

    def get(self, path, status=None, **params):
        """`status` is the HTTP status to expect or, as text, the filter of that name."""
        if isinstance(status, str):
            params["status"], status = status, None
        return self.call("GET", path, status=status, params=params or None)

    def post(self, path, json=None, **options):
        return self.call("POST", path, json, **options)

    def apply(self, process=HELPDESK, **options):
        return self.post("/process", content=textwrap.dedent(process), **options)

    def share(self, thing, person=None, level=None, status=None, **change):
        people = {"people": {person.user.email: level}} if person else {}
        return self.call("PATCH", f"/{thing}/access", people | change, status=status)

    def set_postpone_minimum(self, duration):
        self.call("PATCH", "/workspace", {"postpone_minimum": duration})

    def add(self, queue="tickets", title="A case", **fields):
        return self.post(f"/queues/{queue}/cases", {"title": title} | fields)["cases"][0]["id"]

    def add_many(self, number, queue="tickets", **fields):
        cases = [{"title": f"Case {n}", "data": {"n": n}} | fields for n in range(number)]
        batches = [cases[start : start + 1000] for start in range(0, number, 1000)]
        return [
            case["id"] for batch in batches for case in self.post(f"/queues/{queue}/cases", {"cases": batch})["cases"]
        ]

    def claim(self, agent="helpdesk", **body):
        return self.post(f"/agents/{agent}/claim", body)["runs"]

    def start(self, agent="helpdesk"):
        """Claim exactly one case, and return its run's id."""
        [run] = self.claim(agent)
        return run["id"]

    def settle(self, run, ending="complete", status=None, **fields):
        return self.post(f"/runs/{run}/settle", {"ending": ending} | fields, status=status)

    def end_one(self, ending="complete", title="A case", case=None, **fields):
        """Add a ticket, work it to this ending, and return its id."""
        added = self.add(title=title, **case or {})
        self.settle(self.start(), ending, **fields)
        return added

    def case(self, case):
        return self.get(f"/cases/{case}")

    def timeline(self, case):
        return self.get(f"/cases/{case}/timeline")["results"]

    def history(self, case):
        return [event["type"] for event in self.timeline(case)]

    def open_request(self, case):
        """The case's open request, once it has one."""
        found = self.wait_for(case, "needs_input")
        assert found["status"] == "needs_input", found
        return self.get("/requests", case=case, status="open")["results"][0]

    def answer(self, request, decision=None, status=None, **fields):
        body = ({"decision": decision} if decision else {}) | fields
        return self.post(f"/requests/{request['id']}/answer", body, status=status)

    def counts(self, queue="tickets"):
        """The statuses that have cases."""
        return {status: cases for status, cases in self.get(f"/queues/{queue}")["counts"].items() if cases}

    def wait_for(self, case, *statuses, seconds=60):
        """The case, once it has one of `statuses` or has closed."""
        ends = (*statuses, "completed", "failed", "canceled")
        return eventually(lambda: (found := self.case(case))["status"] in ends and found, seconds)
