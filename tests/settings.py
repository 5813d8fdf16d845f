"""Each test process gets a data folder of its own, and so its own PostgreSQL, which tests may restart."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("CASEWORK_") or name == "DATABASE_URL"]:
    del os.environ[name]
os.environ["CASEWORK_DATA_DIR"] = tempfile.mkdtemp(prefix="casework-tests-")
os.environ["CASEWORK_PRIVATE_HOSTS"] = "127.0.0.1"
# Playwright's sync API leaves an event loop running in the main thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, os.environ["CASEWORK_DATA_DIR"], ignore_errors=True)

from casework.settings import *  # noqa: E402, F403

# Otherwise each new client indexes every static file first.
WHITENOISE_AUTOREFRESH = True
