"""Small pieces of a list's cell or a page's facts."""

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString


def label(text: str, variant: str = "") -> SafeString:
    return render_to_string("unfold/helpers/label.html", {"text": text, "variant": variant})


def use_of(used: int, quota: int | None) -> SafeString:
    if quota is None:
        return format_html("{}", f"{used:,}")
    look = "warned" if used >= quota else "muted"
    return format_html('<span>{} <span class="{}">of {}</span></span>', f"{used:,}", look, f"{quota:,}")
