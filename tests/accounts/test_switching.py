import pytest

from core import clock
from tests.support.browser import client_of, words
from workspaces.members import add_member
from workspaces.models import Workspace

NEW = "/workspaces/new/"


def test_a_member_of_several_workspaces_picks_one(acme, outsider):
    client = client_of(acme)
    assert client.get("/").url == "/w/acme/"
    assert "Rival" not in words(client.get("/workspaces/"))
    add_member(actor=outsider.actor, email=acme.user.email, role="viewer")
    assert "Acme Owner R Rival Viewer" in words(client.get("/"))


def test_a_person_creates_a_workspace_and_owns_it(acme):
    viewer = acme.teammate("viewer")
    assert client_of(viewer).post(NEW, {"name": "Zürich Claims"}).url == "/w/zurich-claims/"
    assert viewer.user.memberships.get(workspace__name="Zürich Claims").role == "owner"


@pytest.mark.parametrize("given", [{"name": "Acme"}, {"name": "請求"}, {"name": "Claims", "slug": "No good"}])
def test_a_short_name_that_cannot_be_used_is_refused_beside_its_field(acme, given):
    reply = client_of(acme).post(NEW, given)
    assert (reply.status_code, Workspace.objects.count()) == (400, 1)
    assert 'id="id-slug_error"' in reply.text
    assert f'value="{given["name"]}"' in reply.text


@pytest.mark.parametrize(("most", "made"), [(0, 0), (3, 2)])
def test_a_person_owns_only_so_many(acme, settings, most, made):
    settings.WORKSPACES_PER_PERSON = most
    client = client_of(acme)
    assert [client.post(NEW, {"name": f"Desk {n}"}).status_code for n in range(made + 1)] == [302] * made + [403]
    assert Workspace.objects.count() == made + 1
    assert "New workspace" not in words(client.get("/workspaces/"))


def test_a_suspended_workspace_says_so(acme):
    client = client_of(acme)
    Workspace.objects.update(suspended_at=clock.now(), suspended_reason="The invoice is unpaid.")
    assert "Acme Suspended" in words(client.get("/"))
    reply = client.get("/w/acme/")
    assert reply.status_code == 403
    assert "The invoice is unpaid. Your workspaces" in words(reply)
