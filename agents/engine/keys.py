"""Which case a key names. A key's row is also the lock for the signals that wait for its case."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple
from uuid import UUID

from agents.engine import statements
from core import jsontext
from core.jsontext import JsonObject
from queues.models import CaseKey, CaseSignal
from queues.new_cases import data_digest, key_digest


def key_row(workspace_id: UUID, queue_id: UUID, digest: UUID, case_id: UUID, data: JsonObject) -> JsonObject:
    place = {"digest": digest, "workspace_id": workspace_id, "queue_id": queue_id}
    return place | {"case_id": case_id, "data_digest": data_digest(data)}


class Used(NamedTuple):
    # The cases that got their key.
    winners: set[UUID]
    # By digest: those of them whose key had been free, and the keys that other cases have.
    heirs: dict[UUID, UUID]
    taken: dict[UUID, CaseKey]


def use(rows: Mapping[UUID, JsonObject]) -> Used:
    """Store keys, given by digest."""
    winners = {case_id for (case_id,) in statements.use_keys(keys=jsontext.dumps(list(rows.values())))}
    if len(winners) == len(rows):
        return Used(winners, {}, {})
    lost = {digest for digest, row in rows.items() if row["case_id"] not in winners}
    taken = CaseKey.objects.filter(case_id__isnull=False).in_bulk(lost)
    heirs = {}
    if unused := lost - taken.keys():
        winners.update(
            case_id for (case_id,) in statements.use_free_keys(keys=jsontext.dumps([rows[d] for d in unused]))
        )
        heirs = {digest: rows[digest]["case_id"] for digest in unused if rows[digest]["case_id"] in winners}
        taken |= CaseKey.objects.in_bulk(unused - heirs.keys())
    return Used(winners, heirs, taken)


def used(digests: Collection[UUID]) -> set[UUID]:
    return set(CaseKey.objects.filter(digest__in=digests, case_id__isnull=False).values_list("digest", flat=True))


def free(keys: Iterable[tuple[UUID, str]]) -> None:
    """Takes pairs of queue and key. Signals that their cases were sent will go to the next case with the key."""
    rows = CaseKey.objects.filter(digest__in=[key_digest(queue_id, key) for queue_id, key in keys])
    digests = dict(rows.values_list("case_id", "digest"))
    signals = list(CaseSignal.objects.filter(case_id__in=digests))
    for signal in signals:
        signal.case_id, signal.key_digest = None, digests[signal.case_id]
    CaseSignal.objects.bulk_update(signals, ["case_id", "key_digest"])
    rows.update(case_id=None, data_digest=None, noted_digest=None)


def lock(workspace_id: UUID, queue_id: UUID, key: str) -> CaseKey:
    """A key that is not there is stored as free, so that adding its case must wait for this transaction."""
    digest = key_digest(queue_id, key)
    if found := CaseKey.objects.filter(digest=digest, case_id__isnull=False).first():
        return found
    row = CaseKey(digest=digest, workspace_id=workspace_id, queue_id=queue_id)
    CaseKey.objects.bulk_create([row], update_conflicts=True, unique_fields=["digest"], update_fields=["queue_id"])
    return CaseKey.objects.get(digest=digest)
