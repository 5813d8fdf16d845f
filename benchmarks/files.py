"""How long an import and an export take in each format, and the most memory that each process holds. Linux only.

Every measurement gets a new server. An import is timed from the first byte sent to the status "done".
"""

import argparse
import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import httpx2
import psutil
import xlsxwriter

CASEWORK = [sys.executable, "-m", "casework"]
FORMATS = ("csv", "xlsx", "json", "jsonl")
COLUMNS = ("ref", "name", "amount", "due", "email", "note")
SCHEMA = {"properties": {"amount": {"type": "number"}, "due": {"type": "string", "format": "date"}}}


def write(path: Path, number: int) -> None:
    rows = (
        (
            f"INV-{n}",
            f"Müller {n}",
            n + 0.25,
            date(2026, 1 + n % 12, 1 + n % 28),
            f"c{n}@example.com",
            "Second reminder",
        )
        for n in range(number)
    )
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"default_date_format": "dd.mm.yyyy"}) as book:
            sheet = book.add_worksheet()
            for line, row in enumerate([COLUMNS, *rows]):
                sheet.write_row(line, 0, row)
    elif path.suffix == ".csv":
        with path.open("w", encoding="cp1252", newline="") as file:
            german = ((*row[:2], str(row[2]).replace(".", ","), f"{row[3]:%d.%m.%Y}", *row[4:]) for row in rows)
            csv.writer(file, delimiter=";").writerows([COLUMNS, *german])
    else:
        lines = [json.dumps(dict(zip(COLUMNS, row, strict=True)), default=str) for row in rows]
        path.write_text("\n".join(lines) if path.suffix == ".jsonl" else "[" + ",\n".join(lines) + "]")


@contextmanager
def server(folder: Path, port: int) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    environment = os.environ | {"CASEWORK_DATA_DIR": str(folder)}
    with subprocess.Popen(
        [*CASEWORK, "serve", "--port", str(port)], env=environment, stdout=subprocess.DEVNULL
    ) as serve:
        try:
            while serve.poll() is None:
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            create = [*CASEWORK, "workspace", "create", f"w{time.time_ns()}", "--owner", "owner@example.com", "--json"]
            key = json.loads(subprocess.check_output(create, env=environment))["api_key"]
            headers = {"Authorization": f"Bearer {key}"}
            url = f"http://127.0.0.1:{port}/api/v1"
            with httpx2.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as api:
                api.post("/process", json={"queues": {"invoices": {"schema": SCHEMA}}}).raise_for_status()
                yield api, psutil.Process(serve.pid)
        finally:
            serve.terminate()


def peaks(serve: psutil.Process) -> str:
    """Since the last call, of the largest process in each role."""
    most = {"web": 0, "dispatcher": 0}
    for process in serve.children(recursive=True):
        for role in most.keys() & process.cmdline():
            status = Path(f"/proc/{process.pid}/status").read_text()
            most[role] = max(most[role], int(status.partition("VmHWM:")[2].split()[0]) // 1024)
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    return ", ".join(f"{role} {megabytes} MB" for role, megabytes in most.items())


def time_import(api: httpx2.Client, path: Path, rows: int) -> str:
    began = time.monotonic()
    with path.open("rb") as file:
        reply = api.post("/queues/invoices/imports", files={"file": file}, data={"key_column": "ref"})
    upload, uploaded = reply.raise_for_status().json(), time.monotonic()
    while upload["status"] == "running":
        time.sleep(0.2)
        upload = api.get(f"/imports/{upload['id']}").json()
    assert upload["created"] == rows, upload
    return f"{time.monotonic() - began:.1f} s (upload {uploaded - began:.1f} s)"


def time_export(api: httpx2.Client, format: str) -> str:
    began = time.monotonic()
    with api.stream("GET", "/queues/invoices/export", params={"format": format}) as reply:
        size = sum(map(len, reply.raise_for_status().iter_bytes()))
    return f"{time.monotonic() - began:.1f} s ({size / 2**20:.0f} MB)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[25_000, 100_000])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--port", type=int, default=0)
    arguments = parser.parse_args()
    with socket.create_server(("127.0.0.1", arguments.port)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        # When run as root, the database runs as another user.
        Path(scratch).chmod(0o711)
        for format in arguments.formats:
            for rows in arguments.rows:
                write(path := Path(scratch, f"invoices.{format}"), rows)
                with server(Path(scratch, "data"), port) as (api, serve):
                    peaks(serve)
                    print(f"import {format} {rows:,}: {time_import(api, path, rows)}; {peaks(serve)}", flush=True)
                    if format != "json":
                        print(f"export {format} {rows:,}: {time_export(api, format)}; {peaks(serve)}", flush=True)


if __name__ == "__main__":
    main()
