import subprocess
import sys

import pytest
from django.utils import timezone

from workspaces.models import ApiKey, Workspace

URL = "http://localhost/mcp"
STATELESS = "2026-07-28"


def send(tenant, method="tools/list", params=None, headers=None, **fields):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params} | fields
    return tenant.http.post(URL, json=message, headers=headers)


def stateless(tenant, method="tools/list", version=STATELESS, headers=None, **params):
    meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": method} | (headers or {})
    return send(tenant, method, params | {"_meta": meta}, headers)


def failure(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_numbers_that_a_client_sends_exactly_are_stored_exactly(acme):
    acme.apply()
    data = '{"id":9007199254740993,"fee":10.50}'
    call = f'{{"name":"add_cases","arguments":{{"queue":"tickets","cases":[{{"title":"A","data":{data}}}]}}}}'
    acme.http.post(URL, content=f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{call}}}')
    assert data in acme.http.get("/queues/tickets/cases").text


def test_versions_are_agreed_and_no_session_is_made(acme):
    for asked, agreed in (("2025-06-18", "2025-06-18"), ("2024-11-05", "2025-11-25"), ([], "2025-11-25")):
        reply = send(acme, "initialize", {"protocolVersion": asked})
        assert (reply.json()["result"]["protocolVersion"], "Mcp-Session-Id" in reply.headers) == (agreed, False)
    assert acme.http.post(URL, json={"jsonrpc": "2.0", "method": "notifications/initialized"}).status_code == 202
    assert send(acme, "ping").json() == {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert [acme.http.request(method, URL).status_code for method in ("GET", "DELETE")] == [405, 405]

    unknown = stateless(acme, version="2099-01-01")
    assert (failure(unknown), STATELESS in unknown.json()["error"]["data"]["supported"]) == ((400, -32022), True)
    assert stateless(acme).json()["result"]["cacheScope"] == "private"


def test_malformed_messages_get_json_rpc_errors(acme):
    assert failure(acme.http.post(URL, content="{")) == (400, -32700)
    assert failure(acme.http.post(URL, content="[" * 100_000)) == (400, -32700)
    assert failure(acme.http.post(URL, json=[{"jsonrpc": "2.0", "id": 1, "method": "ping"}])) == (400, -32600)
    for fields in ({"id": None}, {"id": True}, {"jsonrpc": "1.0"}, {"params": [1]}, {"method": 5}):
        assert failure(send(acme, **fields)) == (400, -32600)
    assert failure(send(acme, "prompts/list")) == (200, -32601)
    assert failure(stateless(acme, "prompts/list")) == (404, -32601)
    assert failure(send(acme, "tools/call", {"name": {}})) == (200, -32602)
    assert failure(send(acme, "tools/call", {"name": "list_queues", "arguments": [1]})) == (200, -32602)
    assert failure(send(acme, headers={"MCP-Protocol-Version": STATELESS})) == (400, -32602)
    disguised = stateless(acme, "tools/call", headers={"Mcp-Name": "list_queues"}, name="claim_case")
    assert failure(disguised) == (400, -32020)


@pytest.mark.parametrize(
    ("origin", "status"),
    [("http://localhost", 200), ("https://evil.example", 403), ("http://localhost:3000", 403), ("null", 403)],
)
def test_a_page_of_another_origin_is_refused(acme, origin, status):
    assert send(acme, headers={"Origin": origin}).status_code == status


def test_a_suspended_workspace_and_a_revoked_or_missing_key_are_turned_away(acme):
    missing = send(acme, headers={"Authorization": ""})
    assert (missing.status_code, missing.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "Send a valid API key" in missing.json()["error"]["message"]

    Workspace.objects.update(suspended_at=timezone.now())
    assert send(acme).json()["error"]["data"]["code"] == "workspace_suspended"
    ApiKey.objects.update(revoked_at=timezone.now())
    assert send(acme).status_code == 401


def test_calls_count_against_the_keys_rate_limit_together_with_the_apis(acme, settings):
    settings.API_CALLS_PER_MINUTE = 2
    acme.get("/queues")
    allowed, refused = send(acme), send(acme)
    assert (allowed.status_code, refused.status_code, "Retry-After" in refused.headers) == (200, 429, True)
    assert "Try again" in refused.json()["error"]["message"]


def test_the_web_process_does_not_load_the_sdk():
    script = "import sys, casework.asgi, casework.urls; sys.exit('mcp' in sys.modules or 'mcp_types' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
