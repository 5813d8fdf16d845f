"""One check of one mailbox."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction

from agents.connections.attempts import attempting
from agents.connections.mailboxes import MESSAGE_BYTES, Folder, open_folder
from agents.connections.models import Connection
from agents.connections.outcomes import CallError
from casework.triggers.acting import Result
from casework.triggers.mail import progress
from casework.triggers.mail.parsing import Mail, Unreadable, headline, read_mail
from casework.triggers.models import MailCursor, Outcome, Trigger
from casework.triggers.specs import Email
from core import clock, db, limits

# After this no further message is begun, and the next check goes on at once.
READING_SECONDS = 20
STARTING_SECONDS = 3
MOST_TRIES = 3
# imaplib limits the length of the line that lists them.
UIDS_AT_ONCE = 50_000
TOO_LARGE = Result(Outcome.SET_ASIDE, "too_large", f"It is larger than {MESSAGE_BYTES // limits.MEGABYTE} MB.")
UNFINISHED = Result(Outcome.SET_ASIDE, "unfinished", f"Reading it broke off {MOST_TRIES} times. Raise the time-out.")
GONE = Result(Outcome.SKIPPED, "gone", "It is no longer in the folder.")


def _parts(trigger: Trigger) -> tuple[Email, Connection, str]:
    spec, mailbox = trigger.spec, trigger.connection
    assert isinstance(spec, Email)
    assert mailbox
    return spec, mailbox, f"{mailbox.settings['username']} {mailbox.settings['host']} {spec.folder}"


def longest_check(trigger: Trigger) -> timedelta:
    return timedelta(seconds=READING_SECONDS + _parts(trigger)[1].timeout_seconds)


class _Reader:
    def __init__(self, folder: Folder, cursor: MailCursor) -> None:
        self.folder, self.cursor = folder, cursor

    async def _content(self, uid: int, size: int) -> tuple[str, Mail | Result]:
        unfinished = await db.in_thread(progress.begin, self.cursor, uid)
        if unfinished > MOST_TRIES:
            return f"Message number {uid}", UNFINISHED
        refusal = TOO_LARGE if size > MESSAGE_BYTES else UNFINISHED if unfinished == MOST_TRIES else None
        content = await self.folder.content(uid, headers_only=bool(refusal))
        try:
            return headline(content), refusal or (TOO_LARGE if len(content) > MESSAGE_BYTES else read_mail(content))
        except Unreadable as error:
            return headline(content), Result(Outcome.SET_ASIDE, "unreadable", str(error))

    async def _message(self, uid: int, title: str = "") -> None:
        envelope, cursor = await self.folder.envelope(uid), self.cursor
        in_doubt = cursor.last_uid < uid <= cursor.found_until
        if envelope and in_doubt and envelope.received_at < cursor.found_since.replace(microsecond=0):
            self.cursor = await db.in_thread(progress.skip_to, cursor, uid)
            return
        title, read = await self._content(uid, envelope.size) if envelope else (title, GONE)
        self.cursor = await db.in_thread(progress.finish_message, cursor, uid, title, read)

    async def read(self, until: float) -> bool:
        """Whether it reached the end."""
        again = progress.set_aside(self.cursor.trigger_id).filter(retry=True).order_by("uid")
        for entry in await db.in_thread(lambda: list(again[: limits.BATCH])):
            if time.monotonic() > until:
                return False
            await self._message(entry.uid or 0, entry.title)
        while (first := self.cursor.last_uid + 1) <= self.folder.last_uid:
            in_doubt = first <= self.cursor.found_until
            last = min(first + UIDS_AT_ONCE, self.cursor.found_until if in_doubt else self.folder.last_uid)
            # The search goes by whole days, in the server's zone.
            since = self.cursor.found_since.date() - timedelta(days=1) if in_doubt else None
            for uid in await self.folder.uids(first, last, since):
                await self._message(uid)
                if time.monotonic() > until:
                    return False
            self.cursor = await db.in_thread(progress.skip_to, self.cursor, last)
            if time.monotonic() > until:
                return False
        return True


async def check(trigger: Trigger) -> None:
    """`trigger` comes with its connection and cursor."""
    spec, mailbox, place = _parts(trigger)
    began, until = await db.in_thread(clock.now), time.monotonic() + READING_SECONDS
    done, trouble, waits = False, "", False
    try:
        async with attempting(mailbox, longest_check(trigger).total_seconds()) as attempt:
            async with asyncio.timeout(mailbox.timeout_seconds):
                folder = await open_folder(attempt, spec.folder)
            try:
                cursor = await db.in_thread(progress.align, trigger.cursor, place, folder.validity, folder.last_uid)
                done = await _Reader(folder, cursor).read(until)
            except progress.Superseded:
                await db.in_thread(progress.give_way, trigger, spec.check_every)
                return
            except progress.MustWait as refusal:
                trouble, waits = f"Mail waits in the mailbox. {refusal}", True
            except db.OUTAGE_ERRORS:
                trouble, waits = "Mail waits in the mailbox. The database was out of reach.", True
    except CallError as error:
        trouble = str(error)
    await db.in_thread(
        progress.finish_check, trigger, spec.check_every, began=began if done else None, trouble=trouble, waits=waits
    )


async def _open_briefly(mailbox: Connection, name: str) -> Folder:
    async with attempting(mailbox, STARTING_SECONDS) as attempt:
        return await open_folder(attempt, name)


def _mark_start(trigger: Trigger, cursor: MailCursor) -> None:
    spec, mailbox, place = _parts(trigger)
    with suppress(CallError), ThreadPoolExecutor(1) as thread:
        folder = thread.submit(asyncio.run, _open_briefly(mailbox, spec.folder)).result()
        unread = MailCursor.objects.filter(id=cursor.id, validity=None)
        unread.update(place=place, validity=folder.validity, last_uid=folder.last_uid, caught_up_at=cursor.started_at)
    Trigger.objects.filter(id=trigger.id, enabled=True).update(next_at=clock.Now())


def start_from_now(trigger: Trigger, now: datetime) -> None:
    """Asks the server where the folder ends, once this commits. If it does not say, times of arrival decide."""
    MailCursor.objects.filter(trigger=trigger).delete()
    progress.set_aside(trigger.id).update(uid=None, retry=False)
    cursor = MailCursor.objects.create(
        workspace_id=trigger.workspace_id, trigger=trigger, started_at=now, found_since=now
    )
    Trigger.objects.filter(id=trigger.id, enabled=True).update(next_at=now + timedelta(seconds=2 * STARTING_SECONDS))
    transaction.on_commit(lambda: _mark_start(trigger, cursor), robust=True)
