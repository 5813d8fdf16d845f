"""Every route, as every kind of caller. README.md says what to do when this fails for a new one."""

from datetime import UTC, datetime
from functools import cache

import pytest
from django.urls import path

from agents.models import Agent
from casework.console.pages.queue import QueuePage
from queues.models import Queue
from tests.access.routes.furnishing import AGENT, CONNECTION, KINDS, QUEUE, TIES, marker
from tests.access.routes.judging import SUCCESS, Walk
from tests.access.routes.table import API, PAGES, READING, ROLES, SITE, lines_to_add
from tests.access.routes.walking import Walker
from tests.support.browser import client_of
from workspaces import tokens
from workspaces.models import ApiKey

LINES = API + PAGES
BLIND_TO = {"owner": (), "admin": (), "manager": (CONNECTION,)}
LIMITABLE = ["read", "add", "signal", "work", "operate", "answer"]


@pytest.fixture(scope="module")
def pages(world):
    return cache(client_of(world.founder).get)


@pytest.fixture
def walk_as(world, pages):
    def begin(member=None, *, user=None, scopes=("all",), limits=None, **known):
        key = {"scopes": list(scopes), "queue_ids": [], "agent_ids": []} | (limits or {})
        if member:
            # Noting a key's use would count as a change.
            key["last_used_at"] = datetime(2999, 1, 1, tzinfo=UTC)
            ApiKey.objects.filter(digest=tokens.digest(member.key)).update(**key)
            known = {"role": member.membership.role, "blind_to": BLIND_TO.get(member.membership.role, KINDS)} | known
            world.hand_to(world.founder if member is world.rival else member)
        known["blind_to"] = frozenset(known.get("blind_to", KINDS))
        walker = Walker(pages, member.user if member else user, member and member.key)
        return Walk(world, walker, scopes=frozenset(scopes), **known)

    return begin


def passed(walk):
    if walk.faults:
        pytest.fail("\n".join(walk.faults), pytrace=False)


def test_the_tables_have_every_route_method_and_form(world):
    missing = lines_to_add(world.open)

    assert not missing, "\n".join(["Add these to tests/access/routes/, as its README.md says:", *missing])


def test_a_new_route_is_noticed_with_its_forms(world):
    class Page(QueuePage):
        form_classes = {"shred": None}

    class Urls:
        urlpatterns = (path("w/<slug:workspace>/bins/<slug:slug>/", Page.as_view()),)

    assert lines_to_add(world.open, Urls) == [
        "pages.txt:  GET  bins/$slug/  LEAST_ROLE  {BODY}",
        "pages.txt:  shred  bins/$slug/  LEAST_ROLE  {BODY}",
    ]


@pytest.mark.parametrize("role", ROLES)
def test_each_role_does_what_it_may_and_no_more(world, walk_as, role):
    walk = walk_as(world.members[role])
    walk.in_the_open(LINES)
    passed(walk)


@pytest.mark.parametrize("scope", sorted({*READING, *LIMITABLE}))
def test_an_owners_key_does_what_its_scope_allows_and_no_more(world, walk_as, scope):
    walk = walk_as(world.members["owner"], scopes=[scope])
    walk.in_the_open(API)
    passed(walk)


@pytest.mark.parametrize("role", ["viewer", "builder", "manager"])
def test_to_a_member_without_the_grant_restricted_things_do_not_exist(world, walk_as, role):
    walk = walk_as(world.members[role])
    walk.with_others_ids(LINES, "closed", walk.barred)
    passed(walk)


@pytest.mark.parametrize(("level", "as_much_as"), [("view", "viewer"), ("work", "operator")])
def test_a_builder_does_with_restricted_things_what_their_share_allows(world, walk_as, level, as_much_as):
    walk, seen = walk_as(world.members[level], blind_to=(), role=as_much_as), ""
    for line in LINES:
        if TIES.keys() & line.names_in_path:
            seen += walk.expect(line, world.closed, SUCCESS if walk.may(line) else {403}).text
    passed(walk)
    assert all(marker("closed", kind) in seen for kind in KINDS)


@pytest.mark.parametrize(("kind", "model"), [(QUEUE, Queue), (AGENT, Agent)])
def test_a_limited_key_reaches_no_other_queue_or_agent(world, walk_as, kind, model):
    limits = {f"{kind}_ids": list(model.objects.filter(slug__startswith="open-").values_list("id", flat=True))}
    walk = walk_as(world.members["owner"], scopes=LIMITABLE, limits=limits, blind_to=[kind])
    # It has the work scope, and so may send no cases by hand.
    lines = [line for line in API if "action: send" not in line.body]
    walk.in_the_open(lines)
    walk.with_others_ids(lines, "closed", walk.barred)
    passed(walk)


def test_another_tenants_ids_reach_nothing_in_a_path_or_a_body(world, walk_as):
    walk = walk_as(world.members["owner"])
    walk.with_others_ids(LINES, "foreign", world.foreign.keys() - {"url"})
    passed(walk)


@pytest.mark.parametrize("who", ["rival", "host"])
def test_another_tenant_or_the_host_finds_no_page_of_the_workspace(world, walk_as, who):
    walk = walk_as(user=world.rival.user if who == "rival" else world.host, strange="open")
    for line in PAGES:
        walk.expect(line, world.open, {404})
    passed(walk)


def test_another_tenants_key_finds_nothing_of_the_workspace(world, walk_as):
    walk = walk_as(world.rival, strange="open", blind_to=KINDS)
    for line in API:
        if line.names_in_path and "creates" not in line.flags:
            walk.expect(line, world.open, {404})
        elif line.verb == "GET" and world.foreign.keys() >= set(line.names):
            walk.expect(line, world.foreign, SUCCESS)
    passed(walk)


def test_nobody_is_asked_to_sign_in(world, walk_as):
    walk = walk_as(strange="open")
    for line in LINES:
        walk.expect(line, world.open, {401})
    passed(walk)


@pytest.mark.parametrize("who", ["nobody", "viewer", "rival", "host"])
def test_accounts_hooks_and_the_admin_open_only_to_those_they_are_for(world, walk_as, who):
    user = {"nobody": None, "viewer": world.members["viewer"].user, "rival": world.rival.user, "host": world.host}[who]
    walk = walk_as(user=user, strange="open" if who in ("nobody", "rival") else "foreign")
    if who == "host":
        walk.secrets = set()
    for line in SITE:
        is_for = {"anyone": True, "signed-in": user, "host": who == "host"}[line.role]
        walk.expect(line, world.open, line.statuses if is_for else {403} if user else {401})
    passed(walk)
