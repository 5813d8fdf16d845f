from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString

from casework.console.live.regions import Context, Seen
from core.jsontext import JsonObject


@dataclass(frozen=True)
class Outdated:
    """Empty until `state` differs from what the page was drawn with.

    For what must never change under the reader, such as a call that they are about to approve.
    """

    template: str
    state: str

    def draw(self, name: str, context: Context) -> SafeString:
        return format_html(
            '<div class="outdated" role="alert" data-region="{}" data-kind="block" data-mark="{}"></div>',
            name,
            self.state,
        )

    def since(self, seen: Seen, context: Context) -> tuple[Seen, JsonObject | None]:
        if self.state in (seen.mark, seen.version):
            return seen, None
        return Seen(seen.mark, self.state), {"mark": seen.mark, "html": render_to_string(self.template, context)}
