"""The private PostgreSQL in the data folder, used when DATABASE_URL is unset. It listens only on a private socket."""

import fcntl
import os
import pwd
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from casework import places
from casework.localdb.programs import LocalDatabaseError, programs

SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "autovacuum_naptime": "10s",
    "log_checkpoints": "off",
}


def _server_account() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    with suppress(KeyError):
        return pwd.getpwnam("postgres")
    return pwd.getpwnam("nobody")


class Cluster:
    def __init__(self, data_dir: Path) -> None:
        self.home = data_dir / "postgres"
        self.account = _server_account()
        # Not in the data folder, since a socket's path holds only about 100 bytes.
        name = places.made_once(data_dir / "socket-name", lambda: secrets.token_hex(8))
        self.socket_dir = Path("/tmp") / f"casework-{name}-{data_dir.stat().st_ino}"
        self.url = f"postgresql://casework@{quote(str(self.socket_dir), safe='')}:5432/postgres"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Start the server if need be. The last process to leave stops it."""
        with self.home.with_suffix(".users").open("w") as users:
            with self._taking_turns():
                fcntl.flock(users, fcntl.LOCK_SH)
            self.start()
            try:
                yield
            finally:
                with self._taking_turns(), suppress(BlockingIOError):
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self.stop()
                    shutil.rmtree(self.socket_dir, ignore_errors=True)
                    fcntl.flock(users, fcntl.LOCK_UN)

    def start(self) -> None:
        with self._taking_turns():
            if self.is_running():
                return
            self._make_private(self.home)
            self._make_private(self.socket_dir)
            if not (self.home / "data").exists():
                shutil.rmtree(self.home / "new", ignore_errors=True)
                self._run("initdb", "-D", "{home}/new", "-U", "casework", "-A", "trust", "-E", "UTF8", *self._locale())
                (self.home / "new").rename(self.home / "data")
            settings = SETTINGS | {"port": "5432", "unix_socket_directories": str(self.socket_dir)}
            options = " ".join(f"-c {name}='{value}'" for name, value in settings.items())
            self._run("pg_ctl", "start", "-w", "-t", "600", "-D", "{home}/data", "-l", "{home}/log", "-o", options)

    def stop(self, mode: str = "fast") -> None:
        if self.is_running():
            self._run("pg_ctl", "stop", "-w", "-m", mode, "-D", "{home}/data")

    def is_running(self) -> bool:
        import psycopg

        ping = psycopg.pq.PGconn.ping(self.url.encode())
        return ping != psycopg.pq.Ping.NO_RESPONSE

    @contextmanager
    def _taking_turns(self) -> Iterator[None]:
        with self.home.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _make_private(self, folder: Path) -> None:
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
            if self.account:
                os.chown(folder, self.account.pw_uid, self.account.pw_gid)
        owner, found = self.account.pw_uid if self.account else os.geteuid(), folder.lstat()
        if found.st_uid != owner or found.st_mode & 0o077:
            raise LocalDatabaseError(f"{folder} must belong to {pwd.getpwuid(owner).pw_name} alone, with mode 700.")

    @staticmethod
    def _locale() -> tuple[str, str]:
        """Byte order, which no system upgrade changes, but Unicode letters, so that search ignores case."""
        return "--locale=C", f"--lc-ctype={'en_US.UTF-8' if os.uname().sysname == 'Darwin' else 'C.UTF-8'}"

    @cached_property
    def _programs(self) -> Path:
        version_file = self.home / "data" / "PG_VERSION"
        version = int(version_file.read_text()) if version_file.exists() else None
        return programs(version=version, user=self.account.pw_uid if self.account else None)

    def _run(self, program: str, *arguments: str) -> None:
        handle = os.open(self.home, os.O_RDONLY)
        # The server's account may be unable to enter the folders above its own, and we will not loosen those.
        # It gets its folder as an open handle instead.
        home = f"/proc/self/fd/{handle}" if self.account else str(self.home)
        try:
            done = subprocess.run(
                [self._programs / program, *(argument.replace("{home}", home) for argument in arguments)],
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                user=self.account.pw_uid if self.account else None,
                group=self.account.pw_gid if self.account else None,
                extra_groups=[] if self.account else None,
                pass_fds=[handle],
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
        finally:
            os.close(handle)
        if done.returncode:
            raise LocalDatabaseError(f"{program} failed: {done.stderr.strip()}\nIts log is {self.home / 'log'}.")
