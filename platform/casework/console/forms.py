"""Forms carry what was typed and show refusals. The checking is the action's."""

import hashlib
from typing import Any, ClassVar

from django import forms

from core import jsontext
from core.errors import Problem
from workspaces.roles import Permission


class Text(forms.CharField):
    """Exactly what was typed. Browsers send every line break as CRLF, which nobody typed."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(strip=False, required=required, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def fingerprint(shown: object) -> str:
    """Sent back by a form, to tell whether what it was drawn from has changed since."""
    return hashlib.blake2b(jsontext.encode(shown), digest_size=8).hexdigest()


class ActionForm(forms.Form):
    permission: ClassVar[Permission]

    def __init__(self, action: str, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, auto_id=f"{action}-%s")
        self.action = action

    def filled(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}

    def refuse(self, problem: Problem) -> None:
        """Put each fault beside its field, and the rest above the form."""
        for name, messages in (problem.errors or {"": [problem.detail]}).items():
            for message in messages:
                self.add_error(name if name in self.fields else None, message)
