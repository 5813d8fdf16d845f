"""Where allauth counts attempts and remembers used codes, so that its limits hold across processes and hosts.

Django's database cache will not do: two callers can both `add` over an expired key, which allauth uses as a lock, and
past 300 entries it drops live ones, so a flood of other addresses would lift an account's limit.
"""

import pickle
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
from django.db import connection

from casework.console.accounts.models import CacheEntry
from core.clock import Now

STORE = """
    INSERT INTO accounts_cacheentry AS entry (key, value, expires_at)
    VALUES (%s, %s, casework_now() + make_interval(secs => %s))
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at
    WHERE %s OR entry.expires_at <= casework_now()
"""
DROP_EXPIRED = """
    DELETE FROM accounts_cacheentry WHERE key = ANY(ARRAY(
        SELECT key FROM accounts_cacheentry WHERE expires_at <= (SELECT casework_now()) LIMIT 100 FOR UPDATE SKIP LOCKED
    ))
"""


class SharedCache(BaseCache):
    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)

    def get(self, key: Any, default: Any = None, version: int | None = None) -> Any:
        entry = CacheEntry.objects.filter(key=self.make_key(key, version)).exclude(expires_at__lte=Now()).first()
        return pickle.loads(entry.value) if entry else default

    def add(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        return self._store(self.make_key(key, version), value, timeout, replace=False)

    def set(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        self._store(self.make_key(key, version), value, timeout, replace=True)
        with connection.cursor() as cursor:
            cursor.execute(DROP_EXPIRED)

    def delete(self, key: Any, version: int | None = None) -> bool:
        return bool(CacheEntry.objects.filter(key=self.make_key(key, version)).delete()[0])

    def clear(self) -> None:
        CacheEntry.objects.all().delete()

    def _store(self, key: str, value: Any, timeout: Any, *, replace: bool) -> bool:
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        with connection.cursor() as cursor:
            cursor.execute(STORE, [key, pickle.dumps(value), seconds, replace])
            return bool(cursor.rowcount)
