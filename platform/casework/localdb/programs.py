"""Finding PostgreSQL's programs, or installing them from conda-forge where there are none."""

import asyncio
import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

OLDEST_VERSION = 15
USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
)


class LocalDatabaseError(Exception):
    pass


def _own_installs() -> Path:
    # As root the server runs as another user, who cannot enter root's home.
    return Path("/opt/casework") if os.geteuid() == 0 else platformdirs.user_cache_path("casework")


def _folders() -> Iterator[Path]:
    if on_path := shutil.which("pg_ctl"):
        yield Path(on_path).resolve().parent
    for pattern in USUAL_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)
    yield from (marker.parent / "bin" for marker in _own_installs().glob("postgresql-*/installed"))


def _version(folder: Path, user: int | None) -> int:
    """Zero unless `user` can run the server there."""
    try:
        printed = subprocess.check_output([folder / "postgres", "--version"], text=True, user=user, cwd="/")
    except (OSError, subprocess.CalledProcessError):
        return 0
    return int(found[1]) if (found := re.search(r"\) (\d+)", printed)) else 0


def _install(version: int) -> Path:
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], [f"postgresql {version}.*"], virtual_packages=machine)
        await rattler.install(packages, prefix, show_progress=False)

    prefix = _own_installs() / f"postgresql-{version}"
    print(f"Installing PostgreSQL {version} from conda-forge into {prefix}", file=sys.stderr)
    mask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            asyncio.run(install())
            (prefix / "installed").touch()
    except Exception as error:
        mend = f"Install PostgreSQL {version} with your package manager, or set DATABASE_URL."
        raise LocalDatabaseError(f"PostgreSQL could not be installed: {error}\n{mend}") from error
    finally:
        os.umask(mask)
    return prefix / "bin"


def programs(*, version: int | None, user: int | None) -> Path:
    """The folder that holds `pg_ctl`. A database that exists needs the major `version` that made it."""
    for folder in _folders():
        found = _version(folder, user)
        if found == version or (version is None and found >= OLDEST_VERSION):
            return folder
    return _install(version or 18)
