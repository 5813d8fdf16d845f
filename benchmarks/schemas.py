"""CPU time that a schema adds to each case. Run it with .venv/bin/python benchmarks/schemas.py."""

import os
import time

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casework.settings")
django.setup()

from core import jsontext  # noqa: E402
from queues.schemas.checking import Checker  # noqa: E402

CASES = 10_000
FIELDS = {f"text{n}": {"type": "string", "maxLength": 100} for n in range(7)} | {
    "amount": {"type": "number", "minimum": 0},
    "due": {"type": "string", "format": "date"},
    "level": {"enum": ["first", "final"]},
}
DATA = {f"text{n}": "INV-4711" for n in range(7)} | jsontext.loads(
    '{"amount":10.50,"due":"2030-01-31","level":"final"}'
)
VARIANTS = {
    "plain": {},
    "with a pattern and multipleOf": jsontext.loads(
        '{"text0": {"pattern": "^INV-[0-9]+$"}, "amount": {"multipleOf": 0.01}}'
    ),
    "with anyOf": {"text0": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
}

for name, changed in VARIANTS.items():
    checker = Checker({"type": "object", "properties": FIELDS | changed, "required": ["amount"]})
    began = time.process_time()
    assert not any(checker.faults(DATA) for _ in range(CASES))
    print(f"10 fields, {name}: {(time.process_time() - began) / CASES * 1e6:.0f} µs a case")
