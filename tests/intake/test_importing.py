import pytest
from django.db import OperationalError, transaction

from casework.intake import importing
from casework.intake.importing import import_pass
from casework.intake.models import Import, ImportChunk, Rejections
from core import clock
from queues.models import Queue
from tests.intake.uploads import finish_imports, numbered, progress, rejected_rows, stored, upload
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.processes import kill
from tests.support.waiting import at_once, eventually, in_background, someone_waits_for_a_lock
from workspaces.models import ApiKey, Membership, Workspace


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

    finish_imports()

    assert progress(acme, started)["status"] == "done"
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
    ImportChunk.objects.filter(number=1).update(records=7)

    finish_imports()

    failed = progress(acme, broken)
    assert (failed["status"], failed["created"]) == ("failed", 1_000)
    assert "1,500" in failed["reason"]
    assert progress(acme, sound)["status"] == "done"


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


@pytest.mark.parametrize("loss", ["share", "key"])
def test_an_import_stops_when_its_uploader_loses_the_queue_or_the_key(acme, loss):
    started = upload(clerk := acme.teammate("operator"), numbered(1))
    if loss == "share":
        Queue.objects.update(restricted=True)
    else:
        ApiKey.objects.filter(membership=clerk.membership).update(revoked_at=clock.now())
    finish_imports()
    assert (progress(acme, started)["status"], acme.counts()) == ("failed", {})


def test_an_import_waits_while_its_workspace_is_suspended(acme):
    started = upload(acme, numbered(1))
    Workspace.objects.update(suspended_at=clock.now())
    import_pass()
    Workspace.objects.update(suspended_at=None)
    assert (progress(acme, started)["status"], acme.counts()) == ("running", {})
    import_pass()
    assert progress(acme, started)["status"] == "done"


def test_an_import_waits_for_room_says_so_and_holds_up_no_other(acme):
    Queue.objects.filter(slug="tickets").update(max_backlog=2)
    started = upload(acme, "title,n\nRow 0,\n,bad\nRow 1,\nRow 2,\n,bad\nRow 3,\n")
    other = upload(acme, "title\nElsewhere\n", queue="follow-ups")
    for _ in range(2):
        import_pass()
        let_pass("1m")
    waiting = progress(acme, started)
    assert (waiting["status"], waiting["waiting"], waiting["created"], waiting["rejected"]) == ("running", True, 2, 1)
    assert "Waiting for room" in waiting["reason"]
    assert progress(acme, other)["status"] == "done"

    acme.claim(limit=2)
    import_pass()

    done = progress(acme, started)
    assert (done["status"], done["waiting"], done["reason"]) == ("done", False, None)
    assert [error["line"] for error in done["errors"]] == [3, 6]
    assert [title for title in stored("title") if title != "Elsewhere"] == [f"Row {n}" for n in range(4)]


def test_the_rows_that_a_stopped_import_left_can_be_imported_later(acme, one_chunk_a_pass):
    started = upload(acme, numbered(1_500))
    import_pass()
    acme.teammate("viewer").post(f"/imports/{started['id']}/cancel", status=403)
    assert acme.post(f"/imports/{started['id']}/cancel")["status"] == "failed"
    acme.post(f"/imports/{started['id']}/cancel", status=409)

    upload(acme, rejected_rows(acme, started))
    finish_imports()

    assert_added_once_in_order(1_500)


def test_an_import_goes_with_its_rejected_rows_30_days_after_it_ends_and_its_cases_stay(acme, one_chunk_a_pass):
    stopped = upload(acme, "title,n\n,1\n" + "Row,2\n" * 1_500)
    import_pass()
    acme.post(f"/imports/{stopped['id']}/cancel")
    let_pass("29d")
    done = upload(acme, numbered(1))
    finish_imports()
    assert progress(acme, stopped)["rejected"] == 1

    let_pass("2d")
    import_pass()

    assert [str(each.id) for each in Import.objects.all()] == [done["id"]]
    assert (ImportChunk.objects.count(), Rejections.objects.count(), acme.counts()) == (0, 0, {"pending": 1_000})
