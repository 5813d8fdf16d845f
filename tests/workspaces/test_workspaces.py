import pytest

from core.errors import Conflict, Forbidden, NotFound
from tests.support.database import let_pass
from tests.support.waiting import at_once
from workspaces import sign_in_links
from workspaces.api_keys import create_api_key
from workspaces.members import add_member
from workspaces.models import AuditEntry, User
from workspaces.teams import create_team


def test_an_admin_changes_the_postpone_minimum_and_it_is_audited(acme):
    admin = acme.teammate("admin")
    assert acme.get("/workspace")["postpone_minimum"] == "5m"

    assert admin.call("PATCH", "/workspace", {"postpone_minimum": "90s"})["postpone_minimum"] == "90s"

    entry = AuditEntry.objects.get(action="workspace.changed")
    assert (entry.user_id, entry.before["postpone_minimum"], entry.after["postpone_minimum"]) == (
        admin.user.id,
        "5m",
        "90s",
    )
    assert acme.teammate("manager").call("PATCH", "/workspace", {"postpone_minimum": "0s"}, status=403)


@pytest.mark.parametrize("minimum", ["-5m", "5", 5, "5 minutes", "1.5h", "\uff15m"])
def test_a_bad_postpone_minimum_is_refused(acme, minimum):
    refusal = acme.call("PATCH", "/workspace", {"postpone_minimum": minimum}, status=400)

    assert list(refusal["errors"]) == ["postpone_minimum"]


def test_one_person_can_belong_to_several_workspaces_but_to_each_once(acme, outsider):
    add_member(actor=acme.actor, email=" Owner@Rival.example", role="viewer")

    assert User.objects.count() == 2
    with pytest.raises(Conflict):
        add_member(actor=acme.actor, email="owner@rival.example", role="admin")


def test_only_an_owner_makes_owners_or_keys_for_others(acme):
    admin = acme.teammate("admin")

    with pytest.raises(Forbidden):
        add_member(actor=admin.actor, email="new@acme.example", role="owner")
    with pytest.raises(Forbidden):
        create_api_key(actor=admin.actor, membership=acme.membership, name="Borrowed")


def test_a_team_holds_only_members_of_its_own_workspace(acme, outsider):
    team = create_team(actor=acme.actor, slug="finance", name="Finance", members=[acme.membership])

    assert [place.membership for place in team.members.all()] == [acme.membership]
    with pytest.raises(NotFound):
        create_team(actor=acme.actor, slug="spies", name="Spies", members=[outsider.membership])


def test_a_sign_in_link_works_once_and_for_a_day(acme):
    token, stale = sign_in_links.issue(acme.user), sign_in_links.issue(acme.user)

    assert sorted(at_once(*[lambda: sign_in_links.redeem(token) is not None] * 4)) == [False, False, False, True]
    let_pass("25h")
    assert sign_in_links.redeem(stale) is None


def test_a_new_person_has_no_password(acme):
    assert not acme.user.has_usable_password()
