"""The engine's SQL. Each statement serves a batch; one case is a batch of one."""

from pathlib import Path

from core.db import Statement


def _load(name: str, suffix: str = "") -> Statement:
    return Statement(name, (Path(__file__).parent / "sql" / f"{name}.sql").read_text() + suffix)


begin = _load("begin")
lock_agent = _load("lock_agent")
lock_name = _load("lock_name")
lock_cases = _load("lock_cases")
lock_free_cases = _load("lock_cases", " SKIP LOCKED")
read_contents = _load("read_contents")
use_keys = _load("use_keys")
use_free_keys = _load("use_free_keys")
pass_turns = _load("pass_turns")
head_of_lane = _load("head_of_lane")
read_turns = _load("read_turns")
read_room = _load("read_room")
read_values = _load("read_values")
claim = _load("claim")
save = _load("save")
renew = _load("renew")
take_for_runner = _load("take_for_runner")
ready_agents = _load("ready_agents")
