import importlib
import subprocess
import sys

import pytest

from casework.api.openapi.document import calls


@pytest.fixture
def generated(live, tmp_path, monkeypatch):
    """Imports a module of the client that openapi-python-client makes from the served document."""
    (tmp_path / "openapi.json").write_bytes(live.http.get("/openapi.json").content)
    # No formatter, which would only cost time.
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    options = "--path openapi.json --config config.yaml --meta none --output-path generated --fail-on-warning"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert made.returncode == 0, made.stderr
    assert {call.operation.name for call in calls()} <= {file.stem for file in tmp_path.glob("generated/api/*/*.py")}
    monkeypatch.syspath_prepend(tmp_path)
    return lambda module: importlib.import_module(f"generated.{module}")


def test_a_generated_client_adds_claims_and_settles_a_case(live, generated):
    live.apply()
    models = generated("models")
    client = generated("client").AuthenticatedClient(f"{live.url}/api/v1", live.key, httpx_args={"trust_env": False})

    with client:
        new = models.NewCase.from_dict({"title": "Invoice 1042", "data": {"amount": 120}})
        [added] = generated("api.cases.add_cases").sync("tickets", client=client, body=models.NewCases([new])).cases
        [run] = generated("api.workers.claim_runs").sync("helpdesk", client=client, body=models.Claim(limit=5)).runs
        settle = generated("api.workers.settle_run").sync
        settled = settle(run.id, client=client, body=models.Ending(models.EndingEnding.COMPLETE))
        refused = settle(run.id, client=client, body=models.Ending(models.EndingEnding.FAIL, reason="Too late"))
        listed = generated("api.cases.list_cases").sync("tickets", client=client)
        exported = generated("api.imports_and_exports.export_cases").sync("tickets", client=client)

    assert "Invoice 1042" in exported
    assert (run.case.id, run.case.data["amount"]) == (added.id, 120)
    assert settled.status == "completed"
    assert refused.code == "already_settled"
    assert [case.title for case in listed.results] == ["Invoice 1042"]
