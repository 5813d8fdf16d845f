"""The document and its reference page. They need no key, and are made once, when first asked for."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from casework.api.base import reply
from casework.api.openapi.document import document
from casework.api.openapi.reference import reference


@cache
def _page() -> str:
    return render_to_string("api/reference.html", reference(document()))


@csrf_exempt
@require_safe
@gzip_page
def document_view(request: HttpRequest) -> HttpResponse:
    return reply(document())


@csrf_exempt
@require_safe
@gzip_page
def reference_view(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_page())
