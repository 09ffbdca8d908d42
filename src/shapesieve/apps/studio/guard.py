"""Let in only this computer's browser, on the studio's own page, with the printed token."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 200_000_000
MAX_REQUEST_BYTES = 20_000_000

# Any port, so that the studio works through an SSH tunnel.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token is the first part of every path. A cookie would reach other ports' servers too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._root = app, f"/{token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            answer = self._refusal(scope) or self._app
            await answer({**scope, "root_path": self._root}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("The studio answers only at 127.0.0.1 or localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The studio answers only its own page.", 403)
        root = "/".join(scope["path"].split("/")[:2])
        if not secrets.compare_digest(root.encode(), self._root.encode()):
            return PlainTextResponse(
                "Open the whole address that `shapesieve studio` printed.", 403
            )
        if "transfer-encoding" in headers:
            return JSONResponse({"error": "A request must state its length."}, 411)
        uploading = scope["path"] == f"{root}/api/upload"
        limit = MAX_UPLOAD_BYTES if uploading else MAX_REQUEST_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return JSONResponse({"error": f"That is over the limit of {limit // 10**6} MB."}, 413)
        return None
