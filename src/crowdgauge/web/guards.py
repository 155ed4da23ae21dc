"""Keeps other web sites, open in the same browser, from using the app or reading what it holds."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = "127.0.0.1"

# Any port, so that an SSH tunnel works. A site that points its own name at 127.0.0.1 still fails here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE)

_SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Results hold people's data, and the browser's cache would outlive the server.
    "Cache-Control": "no-store",
}


class Guard:
    """Refuses a request that names another host or comes from another site, and marks every response."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        reason = _refusal(scope)
        respond = PlainTextResponse(reason, 403) if reason else self.app
        await respond(scope, receive, send_marked)


def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return f"crowdgauge answers only at {ADDRESS} and localhost."
    foreign_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    # A link to a page, such as a colleague's plan, may be followed from anywhere.
    is_link = headers.get("sec-fetch-dest") == "document" and not scope["path"].startswith("/api/")
    if foreign_origin or (foreign_site and not is_link):
        return "crowdgauge takes requests only from its own pages."
    return None
