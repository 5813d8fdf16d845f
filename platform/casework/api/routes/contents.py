from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {}
