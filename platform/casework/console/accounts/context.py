from django.conf import settings
from django.http import HttpRequest


def ways_in(request: HttpRequest) -> dict[str, object]:
    provider = settings.SINGLE_SIGN_ON
    return {"sign_up_open": settings.SIGN_UP_OPEN, "single_sign_on": provider["name"] if provider else ""}
