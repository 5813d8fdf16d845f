import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, Unpack

from casework_client.api import Api, Call, File, route
from casework_client.case import Handler
from casework_client.exact_json import Json, dumps, given
from casework_client.records import (
    Added,
    Attachment,
    CaseFields,
    CaseRecord,
    NewCase,
    in_batches,
    read_added,
    read_attachments,
)


class Client:
    """One workspace, by CASEWORK_URL and CASEWORK_API_KEY unless they are given. Threads may share it.

    A call is tried for `retry_for` seconds while the server is away, and takes effect at most once.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None, *, retry_for: float = 60) -> None:
        self.api = Api(url, api_key, retry_for=retry_for)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.api.close()

    def add(
        self,
        queue: str,
        title: str,
        data: Mapping[str, Any] | None = None,
        *,
        files: Sequence[File] = (),
        **fields: Unpack[CaseFields],
    ) -> Added:
        """Each of `files` is a path, or a name and its bytes."""
        path, case = route("queues", queue, "cases"), given(title=title, data=data, **fields)
        call = Call.upload(path, files, [("case", dumps(case))]) if files else Call.post(path, case)
        return read_added(self.api.send(call).json())[0]

    def add_many(self, queue: str, cases: Iterable[NewCase]) -> list[Added]:
        """In batches of up to 1,000, each all or nothing. Give the cases keys, and a second try adds none twice."""
        calls = (Call("POST", route("queues", queue, "cases"), body) for body in in_batches(cases))
        return [added for call in calls for added in read_added(self.api.send(call).json())]

    def get(self, case_id: str) -> CaseRecord:
        return CaseRecord(self.api.get(route("cases", case_id)))

    def find(
        self,
        queue: str,
        *,
        status: str | None = None,
        key: str | None = None,
        search: str | None = None,
        **filters: object,
    ) -> Iterator[CaseRecord]:
        """Newest first, read a page at a time."""
        found = self.api.each(route("queues", queue, "cases"), status=status, key=key, search=search, **filters)
        return map(CaseRecord, found)

    def counts(self, queue: str) -> dict[str, int]:
        return dict(self.api.get(route("queues", queue))["counts"])

    def timeline(self, case_id: str) -> list[Json]:
        return list(self.api.each(route("cases", case_id, "timeline")))

    def signal(self, case_id: str, name: str, data: Mapping[str, Any] | None = None) -> str:
        """Returns "woke", "kept" or "closed"."""
        return str(self.api.post(route("cases", case_id, "signals"), given(name=name, data=data))["outcome"])

    def signal_by_key(self, queue: str, key: str, name: str, data: Mapping[str, Any] | None = None) -> str:
        """Also returns "early", if the signal now waits for a case with this key."""
        return str(self.api.post(route("queues", queue, "signals"), given(key=key, name=name, data=data))["outcome"])

    def retry(self, case_id: str, reason: str | None = None) -> CaseRecord:
        return CaseRecord(self.api.post(route("cases", case_id, "retry"), given(reason=reason)))

    def cancel(self, case_id: str, reason: str | None = None) -> CaseRecord:
        return CaseRecord(self.api.post(route("cases", case_id, "cancel"), given(reason=reason)))

    def attachments(self, case_id: str) -> list[Attachment]:
        return read_attachments(self.api.each(route("cases", case_id, "attachments")))

    def download(self, attachment: Attachment) -> bytes:
        return self.api.send(Call("GET", route("attachments", attachment.id))).content

    def work(
        self,
        agent: str,
        handler: Handler,
        *,
        concurrency: int = 1,
        until_idle: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        """Call `handler` for each of the agent's cases, up to `concurrency` at once.

        Returns once it has finished the cases in hand: after SIGTERM or Ctrl-C, when `stop` is set or, with
        `until_idle`, when there is nothing to claim.
        """
        # Imported here, so that a program that only adds or reads cases starts sooner.
        from casework_client.worker import Worker

        stop = stop or threading.Event()
        Worker(self.api, agent, handler, concurrency=concurrency, until_idle=until_idle, stop=stop).run()

    async def work_async(self, agent: str, handler: Handler, *, concurrency: int = 1, until_idle: bool = False) -> None:
        """`work`, with async handlers on the caller's event loop. When canceled, it first finishes its cases."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        from casework_client.terminating import set_on_sigterm
        from casework_client.worker import Worker

        stop, loop = threading.Event(), asyncio.get_running_loop()
        worker = Worker(self.api, agent, handler, concurrency=concurrency, until_idle=until_idle, stop=stop, loop=loop)
        # Not on the loop's own few threads, which the handlers need.
        thread = ThreadPoolExecutor(1, "casework-worker")
        with set_on_sigterm(stop):
            working = loop.run_in_executor(thread, worker.run)
            thread.shutdown(wait=False)
            try:
                await asyncio.shield(working)
            finally:
                stop.set()
                await working
