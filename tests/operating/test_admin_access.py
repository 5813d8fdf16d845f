import re

import pytest
from django.urls import get_resolver, reverse

from agents.models import Agent
from casework.operating.site import site
from queues.models import Case, Queue
from tests.operating.acting import url_of
from tests.support.browser import client_of
from workspaces.models import ApiKey, AuditEntry, Membership, User, Workspace

SHOWN = {Workspace, User, Membership, Queue, Agent, Case, AuditEntry}


@pytest.fixture
def every_url(desk):
    """From the URL configuration itself, each with a row that exists."""
    desk.add(data={"amount": 5})
    ids = {model._meta.model_name: model.objects.earliest("id").id for model in SHOWN}
    routes = get_resolver().namespace_dict["admin"][1].reverse_dict
    urls = []
    for name in (name for name in routes if isinstance(name, str)):
        [(_, parameters)] = routes[name][0]
        arguments = [ids[name.split("_")[1]] if parameter == "id" else 1 for parameter in parameters]
        urls.append(reverse(f"admin:{name}", args=arguments))
    assert len(urls) > 2 * len(SHOWN)
    return urls


def test_visitors_are_sent_to_the_products_own_sign_in(every_url, operator):
    operator.user.set_password("a long enough password")
    operator.user.save()
    credentials = {"username": operator.user.email, "password": "a long enough password"}
    nobody = client_of()
    for url in every_url:
        for response in (nobody.get(url), nobody.post(url, credentials)):
            assert response["Location"] == f"{reverse('sign-in')}?next={url}"


def test_owning_a_workspace_gives_no_rights_here(every_url, desk):
    owner = client_of(desk)
    for url in every_url:
        assert owner.get(url).status_code == 403
        assert owner.post(url, {"action": "quotas", "max_members": 9}).status_code == 403


def test_operating_gives_no_rights_in_a_workspace(desk, admin):
    for path in ("", "queues/tickets/", f"cases/{desk.add()}/"):
        assert admin.get(f"/w/acme/{path}").status_code == 404


def test_every_page_opens_under_the_policy_and_shows_no_secret(every_url, desk, admin):
    desk.user.set_password("a long enough password")
    desk.user.save()
    secrets = [desk.user.password.split("$")[-1], desk.key, bytes(ApiKey.objects.get().digest).hex(), "pbkdf2"]
    for url in every_url:
        response = admin.get(url, follow=True)
        assert response.status_code == 200, url
        assert "script-src 'self';" in response["Content-Security-Policy"]
        assert "unsafe" not in response["Content-Security-Policy"]
        assert "no-store" in response["Cache-Control"]
        assert not [secret for secret in secrets if secret in response.text]
        assert not re.search(r"<style| style=|<script>|(src|href)=\"(https?:)?//", response.text), url


def test_no_librarys_model_is_registered():
    get_resolver().check()
    assert set(site._registry) == SHOWN


@pytest.mark.parametrize("query", ["password__startswith=p", "o=1", "all=", "_popup=1", "_to_field=password"])
def test_a_list_takes_only_the_parameters_that_it_offers(admin, query):
    assert admin.get(f"/admin/workspaces/user/?{query}").status_code == 400


def test_djangos_own_ways_to_save_and_delete_are_gone(desk, admin):
    desk.add()
    for model in SHOWN:
        row = model.objects.earliest("id")
        before = list(model.objects.order_by("id").values())
        listing = url_of(row).removesuffix(f"{row.pk}/change/")
        assert admin.post(url_of(row), {"_save": "Save", "name": "Taken", "is_superuser": "on"}).status_code == 400
        assert admin.post(f"{listing}{row.pk}/delete/", {"post": "yes"}).status_code == 404
        assert admin.post(listing, {"action": "delete_selected", "_selected_action": row.pk}).status_code == 405
        assert list(model.objects.order_by("id").values()) == before


def test_a_change_needs_the_forms_token(desk, operator):
    admin = client_of(operator, enforce_csrf_checks=True)
    assert admin.post(url_of(desk.workspace), {"action": "suspend", "reason": "Unpaid"}).status_code == 403


def test_the_commands_give_and_take_the_right(processes):
    added = processes.run("operator", "add", "Root@Host.example")
    client = client_of()
    link = re.search(r"/sign-in/\S+", added.stdout)[0]
    assert "Workspaces" in client.post(link, follow=True).text

    assert processes.run("operator", "remove", "root@host.example").returncode == 0
    assert client.get("/admin/").status_code == 403
    assert "is not an operator" in processes.run("operator", "remove", "root@host.example").stderr
