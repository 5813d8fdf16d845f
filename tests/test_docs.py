"""Every fenced sample of the README and the docs has a test here. Outside hosts are swapped for the tests' own."""

import json
import os
import re
from contextlib import closing
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

from agents.engine.pausing import pause_queue
from casework.commands import main
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.console.pages.queue import PauseForm
from casework.designer.json_schema import process_schema
from casework.designer.yaml_reading import Document
from queues import topics
from queues.models import Queue
from tests.support.processes import free_port
from tests.support.receiver import Receiver
from tests.support.samples import PAGES, ROOT, SAMPLES, samples
from tests.support.terminal import Terminal
from tests.support.waiting import eventually
from workspaces.members import join_team
from workspaces.roles import PERMISSIONS, Permission, Role

PLACED = set()


def placed(page, language, holding=""):
    """The texts of these samples, for the test that runs them."""
    found = samples(page, language, holding)
    PLACED.update(found)
    return [sample.text for sample in found]


def runs(page, language, holding="", *, name="sample"):
    """Gives the test each of these samples in turn. If there is none, it fails and is not skipped."""
    return pytest.mark.parametrize(name, placed(page, language, holding) or [None], ids=lambda _: page)


def test_every_sample_has_a_test():
    assert [str(sample) for sample in SAMPLES if sample not in PLACED] == [], "Add a test with @runs for each."


@pytest.fixture
def terminal(tmp_path, live, server):
    with closing(Terminal(tmp_path, live, server)) as terminal:
        yield terminal


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


def add_finance(tenant):
    for email in ("finance", "controller"):
        join_team(actor=tenant.actor, membership=tenant.teammate("operator", email).membership, slug="finance")


def assert_fits(shown, real):
    """A reply in the docs may leave fields out, and may invent none."""
    if isinstance(shown, dict):
        assert shown.keys() <= real.keys()
        for name in shown:
            assert_fits(shown[name], real[name])
    elif isinstance(shown, list):
        for each, real_one in zip(shown, real[: len(shown)], strict=True):
            assert_fits(each, real_one)
    else:
        assert type(shown) is type(real), (shown, real)


# The drawing of a case's life is no code.
placed("concepts.md", "text", "──▶")
PROCESS_FILES = {page.name: files for page in PAGES if (files := placed(page.name, "yaml"))}


@pytest.mark.parametrize("page", PROCESS_FILES)
def test_process_files_apply_fit_the_schema_and_export_unchanged(acme, model, bank, page):
    bank.connect(acme)
    model.connect(acme)
    add_finance(acme)

    for sample in PROCESS_FILES[page]:
        assert acme.apply(sample)["changed"]
        Draft202012Validator(process_schema()).validate(Document(sample.encode()).value)
    assert not acme.post("/process", content=acme.http.get("/process/export").content)["changed"]


@runs("approvals.md", "text")
def test_the_condition_compiles(acme, bank, sample):
    bank.connect(acme)
    tools = [{"connection": "bank", "tool": "issue_credit", "approval": {"when": sample}}]

    assert acme.post("/process", {"agents": {"a": {"kind": "rules", "tools": tools, "rules": [{"complete": {}}]}}})


@runs("access.md", "json")
def test_sharing(acme, sample):
    acme.apply()
    add_finance(acme)

    assert acme.call("PATCH", "/queues/tickets/access", content=sample.replace("example.com", "acme.example"))["teams"]


@runs("api.md", "json", '"correlation_id"')
def test_adding_a_case(acme, sample):
    acme.apply()

    assert acme.post("/queues/tickets/cases", content=sample)["cases"][0]["created"]


@runs("api.md", "json", '"errors"')
def test_the_problem_document(acme, sample):
    acme.apply()

    assert acme.post("/queues/tickets/cases", {"cases": [{"title": "A"}, {}]}, status=400) == json.loads(sample)


@pytest.mark.parametrize(
    "sample", placed("connections.md", "json") + placed("model-agents.md", "json"), ids=lambda sample: sample[:24]
)
def test_connections(acme, sample):
    body, port = json.loads(sample), free_port()
    body |= {"url": f"http://127.0.0.1:{port}"} if "url" in body else {"host": "127.0.0.1", "port": port}

    assert acme.call("PUT", "/connections/main", body)["kind"] == body["kind"]


@runs("triggers.md", "json")
def test_the_email_trigger(acme, sample):
    acme.apply("queues: {orders: {}}")
    mailbox = {"kind": "imap", "host": "127.0.0.1", "port": free_port(), "username": "orders", "secret": "PASSWORD"}
    acme.call("PUT", "/connections/orders-mailbox", mailbox)

    assert acme.call("PUT", "/triggers/orders", content=sample)["enabled"]


@runs("workers.md", "json", '"runs"', name="claim")
@runs("workers.md", "json", '"kind"', name="requests")
@runs("workers.md", "json", '"results"', name="results")
def test_a_workers_bodies_and_replies(acme, claim, requests, results):
    acme.apply()
    add_finance(acme)
    acme.add_many(3)
    *asking, last = claimed = acme.claim(limit=3)

    assert_fits(json.loads(claim), {"runs": claimed})
    for run, request in zip(asking, requests.splitlines(), strict=True):
        assert acme.post(f"/runs/{run['id']}/requests", content=request)["status"] == "open"
    endings = [{"id": run["id"], "ending": "complete"} for run in (last, asking[0])]
    assert_fits(json.loads(results), acme.post("/runs/settle", {"runs": endings}))


@runs("pages.md", "python")
def test_the_new_page_pauses_its_queue(acme, rf, sample):
    acme.apply()
    names = {"Page": Page, "PauseForm": PauseForm, "Block": Block, "Region": Region}
    exec(sample, names := names | {"Queue": Queue, "topics": topics, "pause_queue": pause_queue})
    page = names["BacklogPage"]()
    page.setup(rf.get("/"), workspace="acme", slug="tickets")
    page.open_for(acme.user)

    assert (page.topics(), list(page.regions())) == ([topics.queue(page.queue.id)], ["summary"])
    assert page.on_pause(SimpleNamespace(filled=lambda: {"reason": "Why"})).startswith("/w/acme/")
    assert acme.get("/queues/tickets")["paused"]


@runs("client.md", "python", "run_handler")
def test_trying_a_handler(sample):
    assert "assert " in sample
    exec(sample, {})


# test_installed_alone.py runs this one, through a restart of the server.
placed("client.md", "python", "concurrency=50")


@runs("client.md", "python", "add_many", name="adding")
@runs("client.md", "python", "async def", name="working")
def test_the_client(terminal, live, adding, working):
    live.apply(*PROCESS_FILES["client.md"])

    assert "Printer is on fire 10.50" in terminal.python(adding)
    terminal.python(working)
    case = live.answer(live.get("/requests")["results"][0], answer="South")["case"]
    terminal.python(working)

    assert (live.case(case)["data"]["desk"], live.counts()) == ("South", {"completed": 1, "needs_input": 3})


@runs("workers.md", "sh")
def test_the_worker_with_curl(terminal, live, sample):
    terminal.run(sample)

    assert live.counts() == {"completed": 1}


@runs("command-line.md", "sh", "casework apply")
def test_the_command_line(terminal, live, sample):
    assert terminal.run(sample).endswith("Nothing to change.\n")
    assert live.counts("orders") == {"completed": 1}


@runs("command-line.md", "sh", "completion")
def test_completion(terminal, sample):
    assert "_casework_completion" in terminal.run(f"{sample}complete -p casework")


@runs("README.md", "sh", "workspace create", name="first")
@runs("examples.md", "sh", name="fan_out")
def test_the_first_steps_and_the_fan_out(terminal, first, fan_out):
    # The tests' own workspace has this slug.
    first = first.replace("create acme", "create first")

    output = terminal.run(first + fan_out.replace("8001", str(free_port())))

    assert '"amount":49.90' in output
    assert '"kind":"trigger"' in output


@runs("attachments.md", "sh")
def test_attaching(terminal, live, sample):
    live.apply("queues: {orders: {}}")

    terminal.run(f"echo A > order.pdf; echo B > photo.jpg\n{sample}")

    [case] = live.get("/queues/orders/cases")["results"]
    assert len(live.get(f"/cases/{case['id']}/attachments")["results"]) == 2


@runs("importing.md", "sh")
def test_importing(terminal, live, sample):
    live.apply("queues: {invoices: {}}")

    terminal.run(f"printf 'ref,amount\\nA1,10.50\\n' > invoices.csv\n{sample}")

    eventually(lambda: live.get("/queues/invoices/cases", key="A1")["results"])


@runs("workspace-admin.md", "sh")
def test_making_a_key(terminal, live, sample):
    live.apply("queues: {orders: {}}")

    assert '"secret":"cw_' in terminal.run(sample)


@runs("operating.md", "sh")
def test_operators(terminal, sample):
    assert "is no longer an operator" in terminal.run(sample)


@runs("webhooks.md", "sh", name="subscribe")
@runs("webhooks.md", "json", name="body")
@runs("webhooks.md", "python", name="verify")
def test_a_webhook_is_made_sent_and_verified(terminal, live, receiver, subscribe, body, verify):
    live.apply()
    output = terminal.run(subscribe.replace("https://erp.example.com", receiver.url))
    live.end_one(reason="Done", case={"key": "A-17"})

    [request] = eventually(lambda: receiver.requests)
    exec(verify, names := {"secret": re.search('"secret":"(.*?)"', output)[1], "request": request})

    assert_fits(json.loads(body), names["message"])


STARTING = [
    *placed("README.md", "sh", "bin/start"),
    *placed("README.md", "sh", "casework serve"),
    *placed("model-agents.md", "sh"),
    *placed("configuration.md", "sh", "docker"),
]


@pytest.mark.parametrize("sample", STARTING, ids=lambda sample: sample[:24])
def test_commands_that_start_a_server_take_these_arguments(terminal, sample):
    """They go to the real parser, and no further. tests/processes starts `serve` and `demo`; no test runs Docker."""
    terminal.run(sample)

    for program, *arguments in terminal.noted():
        match [program, *arguments]:
            case ["start" | "test", *_]:
                assert os.access(ROOT / "bin" / program, os.X_OK)
                arguments = ["demo", *arguments] if program == "start" else []
            case ["docker", "build", *_]:
                assert 'ENTRYPOINT ["casework"]' in (ROOT / arguments[-1] / "Dockerfile").read_text()
                arguments = []
            case ["docker", *_]:
                arguments = arguments[arguments.index("casework") + 1 :]
        if arguments:
            main.get_command(None, arguments[0]).make_context(arguments[0], arguments[1:])


def test_the_docs_print_the_permission_table():
    lines = (ROOT / "docs/access.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

    assert ["May", *Role.labels] in rows
    for permission in Permission:
        assert [permission.capitalize(), *("✓" * (permission in PERMISSIONS[role]) for role in Role)] in rows


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
