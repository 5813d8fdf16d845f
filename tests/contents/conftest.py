from tests.pages.conftest import browser, desk, owner, viewer, watch, web, window  # noqa: F401
