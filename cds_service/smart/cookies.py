"""Each launch has its own cookies, sent only to its own path, so two windows never share one."""

from functools import partial

import flask
from werkzeug import Response

from cds_service.settings import Settings


class Cookies:
    """`Partitioned` lets a cookie live in the EHR's frame where third-party cookies are blocked. That needs `Secure`,
    which some clients refuse on plain http even on loopback, so there each cookie has a plain twin."""

    def __init__(self, settings: Settings) -> None:
        self._has_twins = not (settings.public_url or "").casefold().startswith("https:")

    def read(self, name: str) -> str | None:
        sent = flask.request.cookies
        return sent.get(f"__Secure-{name}") or (sent.get(name) if self._has_twins else None)

    def write(self, response: Response, name: str, value: str, path: str, seconds: int | None = None) -> None:
        """With no `seconds`, it lasts until the browser is closed."""
        put = partial(response.set_cookie, value=value, max_age=seconds, path=path, httponly=True)
        put(f"__Secure-{name}", secure=True, samesite="None", partitioned=True)
        if self._has_twins:
            put(name, samesite="Lax")
