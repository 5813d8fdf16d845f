import re
from contextlib import suppress

from django import forms
from django.contrib import messages

from casework.console.editor.rewording import API_MEND
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from casework.designer.applying import apply_process
from core import limits
from core.errors import Problem
from core.jsontext import JsonObject
from core.text import clip
from workspaces.roles import Permission

CHANGES_NAMED = 8


class ProcessForm(ActionForm):
    permission = Permission.BUILD

    source = Text(
        label="Process file",
        widget=forms.Textarea({"rows": 20, "class": "code", "spellcheck": "false", "wrap": "off"}),
    )
    file = forms.FileField(label="Or upload one", required=False, help_text="A file takes the place of the text above.")
    replace_trigger = forms.BooleanField(required=False)
    force = forms.BooleanField(required=False)

    faults: list[JsonObject] = []
    may_replace_trigger = False
    may_overwrite = False

    def read(self) -> bytes:
        if (upload := self.cleaned_data["file"]) is None:
            return str(self.cleaned_data["source"]).encode()
        source: bytes = upload.read(limits.PROCESS_FILE_BYTES + 1)
        # A browser forgets the chosen file, so its text comes back in the box, to be mended there.
        if len(source) <= limits.PROCESS_FILE_BYTES:
            with suppress(UnicodeDecodeError):
                self.data = {"source": source.decode("utf-8-sig")}
        return source

    def refuse(self, problem: Problem) -> None:
        lines = (self["source"].value() or "").split("\n")
        self.faults = []
        self.may_overwrite = problem.code == "edited_since"
        for path, texts in (problem.errors or {"": [problem.detail]}).items():
            for text in texts:
                placed = re.fullmatch(r"On line (\d+): (.*)", text, re.DOTALL)
                line, text = (int(placed[1]), placed[2]) if placed else (0, text)
                text, replaceable = API_MEND.subn("", text)
                self.may_replace_trigger |= problem.code == "trigger_conflict" and replaceable > 0
                excerpt = clip(lines[line - 1].strip(), 200) if 0 < line <= len(lines) else ""
                self.faults.append({"line": line, "path": path, "text": text, "excerpt": excerpt})


class ProcessPage(Page):
    template = "console/process.html"
    form_classes = {"apply": ProcessForm}

    def load(self) -> None:
        self.actor.require(ProcessForm.permission)

    def on_apply(self, form: ProcessForm) -> str:
        changes = apply_process(
            actor=self.actor,
            source=form.read(),
            replace_trigger=form.cleaned_data["replace_trigger"],
            force=form.cleaned_data["force"],
        )
        named = [f"{each['change']} {each['kind']} {each['slug']}" for each in changes[:CHANGES_NAMED]]
        if more := len(changes[CHANGES_NAMED:]):
            named.append(f"and {more:,} more")
        messages.success(
            self.request, f"Applied: {', '.join(named)}." if named else "Applied. Nothing needed to change."
        )
        return self.url("home")
