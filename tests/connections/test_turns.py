from datetime import timedelta
from functools import partial

import pytest

from agents.connections.calling import wait_for_turn
from agents.connections.outcomes import Unavailable
from agents.connections.turns import reserve_turn
from tests.connections.calls import run, stored
from tests.support.database import let_pass
from tests.support.waiting import at_once


def test_callers_that_race_each_get_a_slot_of_their_own(acme, model):
    model.connect(acme, calls_per_second=0.5)
    connection = stored("main")
    reserve_turn(connection)
    first = stored("main").last_turn_at
    # A head start, so that no slot lies in the past by the time the threads ask.
    type(connection).objects.update(last_turn_at=first + timedelta(seconds=10))

    at_once(*[partial(reserve_turn, connection)] * 8)

    assert stored("main").last_turn_at == first + timedelta(seconds=10 + 8 * 2)


def test_a_slot_that_is_far_off_is_not_taken(acme, model):
    model.connect(acme, calls_per_second=0.001)
    run(wait_for_turn(stored("main")))
    taken = stored("main").last_turn_at

    with pytest.raises(Unavailable) as raised:
        run(wait_for_turn(stored("main")))
    assert 30 < raised.value.retry_after <= 1000
    assert stored("main").last_turn_at == taken

    let_pass("17m")
    run(wait_for_turn(stored("main")))


def test_without_a_limit_nothing_is_reserved(acme, model):
    model.connect(acme)

    run(wait_for_turn(stored("main")))

    assert stored("main").last_turn_at is None
