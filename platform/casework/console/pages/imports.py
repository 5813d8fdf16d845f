from django import forms

from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.intake.importing import start_import
from casework.intake.models import Import
from casework.intake.options import DELIMITERS, ImportOptions
from casework.intake.reading import ENCODINGS
from core.validation import parse
from queues import topics
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.roles import Permission

DETECT = ("", "Detect")


class ImportForm(ActionForm):
    permission = Permission.ADD_CASES

    file = forms.FileField(label="CSV file", widget=forms.FileInput({"accept": ".csv,.tsv,.txt,text/csv"}))
    title_column = Text(help_text="Optional. Its cells become the titles.")
    key_column = Text(help_text="Optional. With keys, importing twice adds nothing twice.")
    encoding = forms.ChoiceField(required=False, choices=[DETECT, *ENCODINGS.items()])
    delimiter = forms.ChoiceField(required=False, choices=[DETECT, *((name, name.title()) for name in DELIMITERS)])
    header_line = Text(widget=forms.TextInput({"inputmode": "numeric", "placeholder": "Detect"}))

    def start(self, actor: Actor, queue: Queue) -> Import:
        given = self.filled()
        upload = given.pop("file")
        options = parse(ImportOptions, given)
        return start_import(actor=actor, queue=queue, file_name=upload.name, content=upload.read(), options=options)


class ImportPage(Page):
    template = "console/import/page.html"

    def load(self) -> None:
        self.upload = upload = self.actor.find(Import, id=self.kwargs["id"])
        self.handled = upload.created + upload.duplicates + upload.rejected

    def topics(self) -> list[str]:
        return [topics.queue(self.upload.queue_id)]

    def regions(self) -> dict[str, Region]:
        return {"progress": Block("console/import/progress.html", (self.upload.status, self.handled))}
