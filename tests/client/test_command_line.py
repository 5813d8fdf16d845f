import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from casework.commands import MODULES, main
from casework.intake.options import ImportOptions
from tests.intake.uploads import finish_imports
from tests.support.processes import free_port
from tests.support.relay import LOSE_REPLY


@pytest.fixture
def environment(acme, relay, client):
    return {"CASEWORK_URL": relay.url, "CASEWORK_API_KEY": acme.key}


@pytest.fixture
def casework(environment):
    def run(*arguments, code=0, input=None, **settings):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), input, environment | settings, catch_exceptions=False, prog_name="casework"
        )
        assert result.exit_code == code, result.output
        return result

    return run


def test_apply_shows_a_diff_then_publishes_and_export_applies_back(acme, casework):
    file = "agents: {expert: {kind: worker, concurrency: 3}}\nqueues: {new: {}}"

    preview = casework("apply", "-", "--dry-run", input=file).stdout
    casework("apply", "-", "--check", input=file, code=7)
    applied = casework("apply", "-", input=file).stdout

    assert "-concurrency: 2\n+concurrency: 3\n" in preview
    assert preview.endswith("Would create queue new\nWould update agent expert\n")
    assert applied == "Created queue new\nUpdated agent expert\n"
    for exported in (casework("export"), casework("export", "--json")):
        assert casework("apply", "-", "--check", input=exported.stdout).stdout == "Nothing to change.\n"
    assert "agents" in json.loads(casework("schema").stdout)["properties"]


def test_each_kind_of_failure_has_its_exit_code_and_a_sentence(acme, casework, monkeypatch):
    monkeypatch.setattr("casework.commands.remote.calling.RETRY_SECONDS", 0)
    second_consumer = "agents: {other: {kind: worker, consumes: [tickets]}}"

    assert "On line 2" in casework("apply", "-", input="agents:\n  a: {kind: robot}", code=1).stderr
    assert "Set CASEWORK_URL" in casework("queues", "list", CASEWORK_URL="", code=2).stderr
    assert "not valid JSON" in casework("cases", "add", "tickets", "A", "--data", '{"n": NaN}', code=2).stderr
    assert json.loads(casework("queues", "show", "nope", "--json", code=3).stderr)["code"] == "not_found"
    assert "valid API key" in casework("queues", "list", CASEWORK_API_KEY="cw_wrong", code=4).stderr
    assert "--replace-trigger" in casework("apply", "-", input=second_consumer, code=5).stderr
    assert "out of reach" in casework("queues", "list", CASEWORK_URL=f"http://127.0.0.1:{free_port()}", code=6).stderr


def test_cases_are_added_once_listed_shown_and_changed(acme, casework, relay):
    relay.fail("/cases", LOSE_REPLY)
    data = '{"fee":10.50,"to":{"zip":"01067"}}'
    case = casework("cases", "add", "tickets", "Ünï \x1b[2J\ntitle", "--data", "@-", input=data).stdout.strip()

    heading, row = casework("case", "list", "tickets", "--status", "pending").stdout.splitlines()
    fields = dict(line.split(None, 1) for line in casework("cases", "show", case).stdout.splitlines())

    assert heading.split() == ["ID", "STATUS", "CREATED", "TITLE"]
    assert row.startswith(case) and row.endswith("Ünï \ufffd[2J title")  # noqa: PT018
    assert (fields["data.fee"], fields["data.to.zip"]) == ("10.50", "01067")
    assert data in casework("cases", "show", case, "--json").stdout
    assert "kept" in casework("cases", "signal", case, "paid").stdout
    casework("cases", "cancel", case, "--reason", "Twice")
    casework("cases", "retry", case)
    casework("cases", "retry", case, code=5)


def test_a_list_says_when_there_are_more(acme, casework):
    acme.add_many(3)

    some, every = (casework("cases", "list", "tickets", "--json", "--limit", limit) for limit in (2, 0))

    assert (len(json.loads(some.stdout)), len(json.loads(every.stdout))) == (2, 3)
    assert ("There are more" in some.stderr, every.stderr) == (True, "")


@pytest.mark.parametrize(("ending", "code"), [("complete", 0), ("fail", 7)])
def test_a_timeline_is_followed_until_its_case_closes(acme, casework, relay, monkeypatch, ending, code):
    monkeypatch.setattr("casework.commands.remote.cases.POLL_SECONDS", 0)
    case = acme.add()
    relay.fail(case, None, None, lambda: acme.settle(acme.start(), ending, reason="Because"))

    events = casework("cases", "follow", case, "--json", code=code).stdout.splitlines()

    assert list(map(json.loads, events)) == acme.timeline(case)
    assert "reason: Because" in casework("cases", "timeline", case).stdout.splitlines()[2]


def test_queues_runs_and_requests(acme, casework):
    acme.apply("agents: {finder: {kind: worker, adds_to: [tickets]}}")
    acme.add_many(2)
    first, second = acme.start(), acme.start()
    approval = acme.post(f"/runs/{first}/requests", {"kind": "approval", "title": "Pay?", "arguments": {"n": 9}})["id"]
    question = acme.post(f"/runs/{second}/requests", {"title": "Where?", "choices": ["North", "South"]})["id"]

    assert "Pay?" in casework("requests", "list").stdout
    assert "North, South" in casework("requests", "show", question).stdout
    casework("requests", "answer", approval, "--approve", "--reject", code=2)
    assert casework("requests", "answer", approval, "--approve", "--arguments", '{"n": 1}').stdout == "Approved.\n"
    assert casework("requests", "answer", question, "North").stdout == "Answered.\n"
    casework("requests", "answer", question, "South", code=5)
    assert acme.get(f"/requests/{approval}")["arguments"] == {"n": 1}

    assert first in casework("runs", "list", "--agent", "helpdesk").stdout
    casework("runs", "stop", first)
    assert acme.get(f"/runs/{first}")["ended_at"]
    assert "ended_at" in casework("runs", "show", first).stdout
    assert acme.get(f"/inputs/{casework('runs', 'add', 'finder').stdout.strip()}")["agent"] == "finder"

    casework("queues", "add", "later", "--name", "For later")
    casework("queues", "pause", "later", "--reason", "Not yet")
    assert casework("queues", "list").stdout.splitlines()[2].split() == ["later", *"000000", "yes", "For", "later"]
    casework("queues", "resume", "later")
    assert json.loads(casework("queues", "show", "later", "--json").stdout)["paused"] is False


def test_an_import_is_followed_and_its_rejected_rows_are_saved(acme, casework, relay, tmp_path):
    file, rejected = tmp_path / "rows.csv", tmp_path / "rejected.csv"
    file.write_text("ref,name\nA,First\nA,Again\n,No key\n")
    relay.fail("", None, finish_imports)

    result = casework("import", "tickets", file, "--key-column", "ref", "--rejected", rejected, code=7)

    assert result.stdout == "1 created, 1 duplicates, 1 rejected.\n"
    assert "Line 4:" in result.stderr
    assert "No key" in rejected.read_text()
    assert {option.name for option in main.get_command(None, "import").params} >= set(ImportOptions.model_fields)


def test_completion_offers_commands_and_the_servers_queues(casework):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return casework(_CASEWORK_COMPLETE="bash_complete", **words).stdout.split()

    assert complete("casework req") == ["plain,requests"]
    assert complete("casework cases list ti") == ["plain,tickets"]
    assert all(name in casework("--help").stdout for name in MODULES)


def test_a_command_loads_nothing_slow(environment):
    command = [sys.executable, "-X", "importtime", "-m", "casework", "queues", "list"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)

    assert "tickets" in done.stdout
    assert {line.split()[-1] for line in done.stderr.splitlines()}.isdisjoint({"django", "pydantic", "asyncio", "core"})
