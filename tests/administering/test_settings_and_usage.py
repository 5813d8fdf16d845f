from decimal import Decimal

import pytest

from agents.budgets import this_month
from agents.models import Agent, Usage
from tests.administering.helpers import SETTINGS, logged
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from tests.support.forms import send
from workspaces.models import Workspace


def test_settings_are_changed_read_back_and_used(acme):
    wanted = {
        "time_zone": "Asia/Dubai",
        "working_days": ["mon", "sun"],
        "work_starts": "07:30",
        "work_ends": "15:00",
        "holidays": ["2030-12-02"],
        "default_max_postpones": 0,
        "default_max_handovers": 3,
        "require_two_factor": True,
    }

    acme.call("PATCH", "/workspace", wanted | {"working_days": ["sun", "mon", "sun"]})

    assert acme.get("/workspace").items() >= wanted.items()
    assert logged(acme, "workspace.changed")[0]["changed"] == list(wanted)
    assert Workspace.objects.get().working_days == [1, 7]
    acme.apply()
    assert acme.get("/queues/tickets").items() >= {"max_postpones": 0, "max_handovers": 3}.items()


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"time_zone": "Berlin"}, "time_zone"),
        ({"time_zone": "../UTC"}, "time_zone"),
        ({"working_days": []}, "working_days"),
        ({"working_days": ["Monday"]}, "working_days[0]"),
        ({"work_starts": "9"}, "work_starts"),
        ({"work_starts": "17:00"}, "work_ends"),
        ({"holidays": ["2030-02-30"]}, "holidays[0]"),
        ({"default_max_handovers": -1}, "default_max_handovers"),
        ({"max_members": 1000}, "max_members"),
    ],
)
def test_a_bad_setting_changes_nothing(acme, change, field):
    before = acme.get("/workspace")

    assert list(acme.call("PATCH", "/workspace", change | {"name": "Other"}, status=400)["errors"]) == [field]
    assert acme.get("/workspace") == before


def test_an_old_form_saves_only_what_was_changed_in_it(acme, owner):
    opened = owner.get(SETTINGS)
    acme.call("PATCH", "/workspace", {"postpone_minimum": "1h", "working_days": ["sat"]})

    send(owner, SETTINGS, "save", {"holidays": "2030-12-26\r\n2030-12-25"}, opened=opened)

    assert logged(acme, "workspace.changed")[0]["changed"] == ["holidays"]
    assert acme.get("/workspace")["holidays"] == ["2030-12-25", "2030-12-26"]


def test_the_page_shows_a_fault_beside_its_field_and_only_admins_the_form(acme, owner):
    refused, manager = send(owner, SETTINGS, "save", {"holidays": "Christmas"}), client_of(acme.teammate("manager"))

    assert 'Holidays Christmas "Christmas" is not a date' in words(refused)
    assert "Mon, Tue, Wed, Thu, Fri, 09:00 to 17:00" in words(manager.get(SETTINGS))
    assert manager.post(SETTINGS, {"action": "save"}).status_code == 403


@pytest.fixture
def used(acme, outsider):
    for tenant in (acme, outsider):
        tenant.apply()
        tenant.add_many(3)
        tenant.add("follow-ups")
        tenant.settle(tenant.start())
    for agent in Agent.objects.all():
        tokens = 7_000 if agent.slug == "helpdesk" else 50
        Usage.objects.create(
            workspace_id=agent.workspace_id, month=this_month(), agent=agent, tokens=tokens, cost=Decimal("0.25")
        )
    Workspace.objects.update(max_open_cases=10)


def test_usage_counts_this_month_against_the_quotas(acme, owner, used):
    usage = acme.get("/usage")

    assert [usage[field] for field in ("cases", "runs", "tokens", "cost")] == [4, 1, 7_050, 0.5]
    assert usage["quotas"]["open_cases"] == {"used": 3, "most": 10}
    assert "Open cases3 of 10" in words(owner.get(f"{SETTINGS}usage/"))
    let_pass("32d")
    acme.add()
    assert [acme.get("/usage")[field] for field in ("cases", "runs", "tokens")] == [1, 0, 0]


def test_usage_tells_nothing_of_what_is_restricted(acme, used):
    for path in ("queues/tickets", "agents/helpdesk"):
        acme.call("PATCH", f"/{path}/access", {"restricted": True})
    viewer = acme.teammate("viewer")

    usage, page = viewer.get("/usage"), words(client_of(viewer).get(f"{SETTINGS}usage/"))

    assert [usage[field] for field in ("cases", "runs", "tokens", "quotas")] == [1, 0, 50, None]
    assert viewer.get("/budget")["used"] == {"tokens": 50, "cost": 0.25}
    assert [hidden for hidden in ("Tickets", "Helpdesk", "7,0", "Quotas") if hidden in page] == []
