import base64
import gzip
from contextlib import closing

import pytest

from agents.connections.calling import known_tools
from agents.connections.outcomes import CredentialRejected, OutcomeUnknown, ToolRefused, Unavailable, Unusable
from core import jsontext, limits
from core.jsontext import Number
from tests.connections.calls import call, stored
from tests.support.web_service import Answer, WebService

ACCOUNT = {"name": "account", "in": "path"}
OPERATIONS = [
    {
        "name": "find",
        "method": "GET",
        "path": "/accounts/{account}",
        "parameters": [
            ACCOUNT,
            {"name": "q", "in": "query", "type": "any"},
            {"name": "branch", "in": "header", "sent_as": "X-Branch"},
        ],
    },
    {
        "name": "credit",
        "method": "POST",
        "path": "/credits",
        "parameters": [
            {"name": "amount", "in": "body", "type": "number"},
            {"name": "id", "in": "body", "type": "integer"},
        ],
    },
]


@pytest.fixture(autouse=True)
def connect(acme, service):
    def connect(**settings):
        connection = {"kind": "http", "url": f"{service.url}/v1/", "secret": "sk/hidden", "operations": OPERATIONS}
        acme.call("PUT", "/connections/erp", connection | settings)

    connect()
    return connect


def test_only_get_and_head_are_read_only():
    assert {name: tool.read_only for name, tool in known_tools(stored("erp")).items()} == {
        "find": True,
        "credit": False,
    }


def test_numbers_keep_their_digits_there_and_back(service):
    service.answer = lambda request: Answer(request.body)

    result = call("credit", amount=Number("10.50"), id=9007199254740993)

    [request] = service.requests
    assert request.body == jsontext.encode(result) == b'{"amount":10.50,"id":9007199254740993}'
    assert (request.target, request.headers["idempotency-key"]) == ("/v1/credits", "key-1")


def test_arguments_stay_text_in_a_path_query_or_header(service):
    call("find", account="007/x?y#@é%41", q=["a&b=c", Number("1.50"), True], branch="007")

    [request] = service.requests
    assert request.target == "/v1/accounts/007%2Fx%3Fy%23%40%C3%A9%2541?q=a%26b%3Dc&q=1.50&q=true"
    assert request.headers["x-branch"] == "007"


@pytest.mark.parametrize(
    "arguments",
    [
        *({"account": text} for text in ("", ".", "..", "../admin", "a/../..", "..\\admin", "%2e%2e", "..;x", "/")),
        {"account": "A", "branch": "1\r\nX-Other: 2"},
        {"account": "A", "unknown": 1},
        {"account": 7},
        {},
    ],
    ids=str,
)
def test_a_bad_argument_is_refused_before_anything_is_sent(service, arguments):
    with pytest.raises(ToolRefused, match="Nothing was sent"):
        call("find", **arguments)
    assert service.requests == []


@pytest.mark.parametrize(
    ("settings", "header", "value"),
    [
        ({}, "authorization", "Bearer sk/hidden"),
        ({"auth": "header", "header": "X-API-Key"}, "x-api-key", "sk/hidden"),
        ({"auth": "basic", "username": "me"}, "authorization", f"Basic {base64.b64encode(b'me:sk/hidden').decode()}"),
    ],
)
def test_the_secret_is_sent_as_chosen_and_never_comes_back(service, connect, settings, header, value):
    connect(**settings)
    service.answer = lambda request: Answer({"got": request.headers[header], "sk/hidden": ["?key=sk%2Fhidden"]})

    result = call("credit")

    assert service.requests[0].headers[header] == value
    assert result["got"].endswith("[secret]")
    assert result["[secret]"] == ["?key=[secret]"]


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        *((status, ToolRefused) for status in (400, 404, 409, 422)),
        *((status, CredentialRejected) for status in (401, 403)),
        *((status, OutcomeUnknown) for status in (408, 500, 502, 503, 504)),
        (429, Unavailable),
    ],
)
def test_a_status_says_whether_the_call_had_an_effect(service, status, kind):
    service.answer = Answer(rb'{"error": "No, sk\/hidden"}', status, {"Retry-After": "7"} if status == 429 else {})

    with pytest.raises(kind, match=rf"{status}.*No, \[secret\]") as raised:
        call("credit")
    assert getattr(raised.value, "retry_after", 7) == 7
    assert len(service.requests) == 1


@pytest.mark.parametrize(("status", "kind"), [(301, Unusable), (307, Unusable), (303, OutcomeUnknown)])
def test_a_redirect_is_never_followed(service, status, kind):
    with closing(WebService()) as other:
        service.answer = Answer(status=status, headers={"Location": other.url})

        with pytest.raises(kind, match="redirects"):
            call("credit")
        assert other.requests == []


@pytest.mark.parametrize("answer", [None, Answer(b"{", headers={"Content-Length": 99})])
def test_a_lost_answer_is_an_unknown_outcome_and_nothing_is_sent_again(service, answer):
    service.answer = answer

    with pytest.raises(OutcomeUnknown):
        call("credit")
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        (Answer(rb'{"a\u0000": "\ud800"}'), {"a\ufffd": "\ufffd"}),
        (Answer(b"a\0\xff"), "a\ufffd\ufffd"),
        (Answer(b"M\xfcller", headers={"Content-Type": "text/plain; charset=latin-1"}), "Müller"),
        (Answer(status=204), {"status": 204}),
    ],
)
def test_any_answer_can_be_stored(service, answer, result):
    service.answer = answer

    assert call("credit") == result


def test_a_huge_compressed_answer_is_cut_while_it_is_read(service):
    packed = gzip.compress(b"x" * limits.ANSWER_BYTES) * 200
    service.answer = Answer(packed, headers={"Content-Encoding": "gzip"})

    assert call("credit")["truncated"]


def test_an_answer_that_is_too_deep_is_a_success_with_a_note(service):
    service.answer = Answer(b"[" * 100 + b"]" * 100)

    assert call("credit")["truncated"]


@pytest.mark.parametrize(("status", "ok"), [(200, True), (404, True), (401, False), (502, False)])
def test_testing_calls_no_operation(acme, service, status, ok):
    service.answer = Answer(status=status)

    found = acme.post("/connections/erp/test")

    assert (found["ok"], len(found["tools"])) == (ok, 2 * ok)
    assert [(request.method, request.target) for request in service.requests] == [("GET", "/v1/")]
