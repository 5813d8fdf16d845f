"""Where attachments are kept: under the data folder, or in the S3-compatible bucket that the environment names."""

import os
from typing import Any

from casework import places


def _bucket(name: str) -> dict[str, Any]:
    from botocore.config import Config

    url = os.environ.get("CASEWORK_S3_URL") or None
    key_id, secret = (os.environ.get(f"CASEWORK_S3_{part}") or None for part in ("KEY_ID", "SECRET"))
    if bool(key_id) != bool(secret):
        raise SystemExit("Set both CASEWORK_S3_KEY_ID and CASEWORK_S3_SECRET, or neither.")
    config = Config(
        connect_timeout=5,
        read_timeout=20,
        retries={"mode": "standard", "total_max_attempts": 2},
        # Servers other than Amazon's seldom have a host name for each bucket, and not all know its newer checksums.
        s3={"addressing_style": "path" if url else "auto"},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    options = {
        "bucket_name": name,
        "location": os.environ.get("CASEWORK_S3_PREFIX", "").strip("/"),
        "endpoint_url": url,
        "region_name": os.environ.get("CASEWORK_S3_REGION") or None,
        "access_key": key_id,
        "secret_key": secret,
        "client_config": config,
    }
    return {"BACKEND": "queues.attachments.buckets.Bucket", "OPTIONS": options}


def _disk() -> dict[str, Any]:
    options = {
        "location": places.data_dir() / "attachments",
        "file_permissions_mode": 0o600,
        "directory_permissions_mode": 0o700,
    }
    return {"BACKEND": "queues.attachments.disk.Disk", "OPTIONS": options}


def storages() -> dict[str, Any]:
    bucket = os.environ.get("CASEWORK_S3_BUCKET")
    return {
        "attachments": _bucket(bucket) if bucket else _disk(),
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    }
