import pytest
from django.db import OperationalError, transaction

from casework.intake import importing
from casework.intake.importing import import_pass
from casework.intake.models import Import, ImportChunk
from tests.intake.uploads import finish_imports, numbered, progress, stored, upload
from tests.support.database import assert_counts_match_rows
from tests.support.processes import kill
from tests.support.waiting import at_once, eventually, in_background, someone_waits_for_a_lock
from workspaces.models import Membership


@pytest.fixture
def one_chunk_a_pass(monkeypatch):
    monkeypatch.setattr(importing, "PASS_SECONDS", 0)


def assert_added_once_in_order(rows):
    assert stored("title") == [f"Row {n}" for n in range(rows)]
    assert_counts_match_rows()


def test_an_import_killed_inside_a_chunk_finishes_once_and_in_order(acme, processes):
    started = upload(acme, numbered(3_500))
    with transaction.atomic():
        # Stops the dispatcher after it has added this chunk's cases, just as it deletes the chunk.
        ImportChunk.objects.select_for_update().get(number=2)
        dispatcher = processes.start("dispatcher")
        eventually(someone_waits_for_a_lock, 90)
        kill(dispatcher)
    assert progress(acme, started)["created"] == 2_000

    processes.start("dispatcher")

    eventually(lambda: progress(acme, started)["status"] == "done", 90)
    assert progress(acme, started)["created"] == 3_500
    assert_added_once_in_order(3_500)


def test_several_hosts_add_each_row_once_and_in_order(acme):
    upload(acme, numbered(3_500))
    at_once(*[finish_imports] * 3)
    assert_added_once_in_order(3_500)


def test_an_import_that_another_host_holds_does_not_hold_up_the_rest(acme):
    held, free = upload(acme, numbered(1)), upload(acme, numbered(1))
    with transaction.atomic():
        Import.objects.select_for_update().get(id=held["id"])
        in_background(import_pass).result()
    assert [progress(acme, each)["status"] for each in (held, free)] == ["running", "done"]


def test_workspaces_take_turns_and_so_do_their_imports(acme, outsider, one_chunk_a_pass):
    outsider.apply()
    ours = [upload(acme, numbered(2_000)) for _ in range(3)]
    theirs = upload(outsider, numbered(3_000))
    for _ in range(4):
        import_pass()
    assert [progress(acme, each)["created"] for each in ours] == [1_000, 1_000, 0]
    assert progress(outsider, theirs)["created"] == 2_000


def test_a_broken_import_fails_with_a_reason_and_the_next_goes_on(acme):
    broken, sound = upload(acme, numbered(2_500)), upload(acme, numbered(1))
    ImportChunk.objects.filter(number=1).update(cases=7)

    finish_imports()

    failed = progress(acme, broken)
    assert (failed["status"], failed["created"]) == ("failed", 1_000)
    assert "1,500" in failed["reason"]
    assert progress(acme, sound)["status"] == "done"
    assert not ImportChunk.objects.exists()


def test_an_outage_does_not_fail_an_import(acme, monkeypatch):
    def lose_connection(**arguments):
        raise OperationalError

    started = upload(acme, numbered(1))
    with monkeypatch.context() as patch:
        patch.setattr(importing, "add_cases", lose_connection)
        with pytest.raises(OperationalError):
            import_pass()
    finish_imports()
    assert progress(acme, started)["created"] == 1


@pytest.mark.parametrize("removed", [True, False])
def test_an_import_stops_when_its_uploader_loses_the_right_to_add(acme, removed):
    clerk = acme.teammate("operator")
    started = upload(clerk, numbered(1))
    membership = Membership.objects.filter(id=clerk.membership.id)
    membership.delete() if removed else membership.update(role="viewer")

    finish_imports()

    failed = progress(acme, started)
    assert (failed["status"], "no longer" in failed["reason"], acme.counts()) == ("failed", True, {})
