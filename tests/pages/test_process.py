import re
from html import unescape

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.browser import words
from tests.support.tenants import HELPDESK

RIVAL = "agents:\n  newcomer: {kind: worker, consumes: [tickets]}\n"
OFFER = "Replace the trigger and apply"


def apply(client, **fields):
    return client.post("/w/acme/process/", {"action": "apply"} | fields, follow=True)


def typed(reply):
    return unescape(re.search(r"<textarea[^>]*>\n(.*)</textarea>", reply.text, re.DOTALL)[1])


def test_a_pasted_file_is_applied(owner):
    assert "created queue tickets" in words(apply(owner, source=HELPDESK))
    assert "Nothing needed to change" in words(apply(owner, source=HELPDESK))


def test_the_example_on_the_page_works(owner):
    example = re.search(r'<pre class="panel[^>]*>(.*?)</pre>', owner.get("/w/acme/process/").text, re.DOTALL)[1]
    assert "created agent checker" in words(apply(owner, source=example))


def test_a_fault_names_its_line_and_mend_and_keeps_the_text(acme, owner):
    source = "\nqueues: {a: {}}\nagents:\n  b: {kind: worker, consums: [a]}\n"
    reply = apply(owner, source=source)
    assert (reply.status_code, typed(reply)) == (400, source)
    assert 'Line 4: Unknown field. Did you mean "consumes"?' in words(reply)
    assert acme.get("/queues")["results"] == []


def test_an_uploaded_file_that_takes_a_trigger_is_offered_the_replacement(desk, owner):
    reply = apply(owner, file=SimpleUploadedFile("process.yaml", RIVAL.encode()))
    assert (reply.status_code, desk.get("/queues/tickets")["consumer"]) == (409, "helpdesk")
    assert OFFER in words(reply)
    apply(owner, source=typed(reply), replace_trigger="on")
    assert desk.get("/queues/tickets")["consumer"] == "newcomer"


def test_two_triggers_in_one_file_are_offered_no_replacement(owner):
    reply = apply(owner, source=HELPDESK + RIVAL.removeprefix("agents:\n"))
    assert reply.status_code == 409
    assert OFFER not in words(reply)


def test_a_file_that_is_not_text_is_refused(owner):
    assert apply(owner, file=SimpleUploadedFile("process.yaml", b"\xff\x00\x80")).status_code == 400
