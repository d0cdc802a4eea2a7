"""Decide who may talk to the server, before any route sees a request."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from muntin.service.web.refusals import refusal

MAX_JSON_BYTES = 2**20
UPLOAD_ROUTES = ("/photos", "/scenes", "/register")
_COOKIE = "muntin_token"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    """Whether only this machine answers to the name or address."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """Checks the Host, the Origin and the token, and adds the headers that confine the page."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._own_answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_confined)

    def _own_answer(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        # Another site's name may be made to resolve to this machine. It could not know a token.
        if self._token is None and not is_loopback(_name_in(host)):
            return refusal(400, "This server answers only to localhost.")
        is_link = request.method == "GET" and request.scope["path"] == "/"
        origin = headers.get("origin", f"//{host}").partition("//")[2]
        site = headers.get("sec-fetch-site", "none")
        if origin.lower() != host.lower() or not (is_link or site in ("none", "same-origin")):
            return refusal(403, "Requests from other sites are refused.")
        if is_link and self._is_token(request.query_params.get("token")):
            # The token moves to a cookie, and so out of the address bar.
            response = RedirectResponse("./", 303)
            is_secure = request.scope["scheme"] == "https"
            response.set_cookie(_COOKIE, str(self._token), httponly=True, secure=is_secure)
            return response
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self._token and not any(map(self._is_token, (bearer, request.cookies.get(_COOKIE)))):
            return refusal(401, "Open /?token=TOKEN, or send 'Authorization: Bearer TOKEN'.")
        return None if request.scope["path"].endswith(UPLOAD_ROUTES) else _unless_small(request)

    def _is_token(self, given: str | None) -> bool:
        if not (given and self._token):
            return False
        return secrets.compare_digest(given.encode(), self._token.encode())


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _unless_small(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return refusal(411, "Send the request with a Content-Length.")
    if int(request.headers.get("content-length", 0)) > MAX_JSON_BYTES:
        return refusal(413, f"A request may have {MAX_JSON_BYTES >> 20} MB at most.")
    return None
