import difflib
import re
from collections.abc import Iterable

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Swap what PostgreSQL cannot store for a visible U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(text: str) -> list[str]:
    """The items between commas."""
    return [item.strip() for item in text.split(",") if item.strip()]


def suggest(typed: str, known: Iterable[str]) -> str:
    """A sentence that names the likely intent, or the choices."""
    choices = sorted(known)
    folded = {choice.casefold(): choice for choice in choices}
    if close := difflib.get_close_matches(typed[:100].casefold(), folded, n=1):
        return f'Did you mean "{folded[close[0]]}"?'
    return f"Choose from: {clip(', '.join(choices), 300)}." if choices else "There are none to choose from."
