"""Cookies, the check against forged requests, and the headers of every answer."""

import hmac
from hashlib import sha256

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facetry.domain.errors import Forbidden

SESSION, NOTICE = "facetry_session", "facetry_notice"

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                is_static = "etag" in headers
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        await self.app(scope, receive, secured)


def form_token(secret: str) -> str:
    """Only a page that was served to the cookie's holder can know it, and it needs no storage."""
    return hmac.new(secret.encode(errors="replace"), b"form", sha256).hexdigest()


def check_form(request: Request, token: object) -> None:
    secret = request.cookies.get(SESSION)
    # SameSite lets through other ports and subdomains of this host, and this header does not.
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    given = str(token).encode(errors="replace")
    if not (secret and is_ours and hmac.compare_digest(given, form_token(secret).encode())):
        raise Forbidden("This form is out of date, or came from another site. Reload the page.")


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    # Behind a proxy that ends TLS, only the browser's own word tells that the site has it.
    is_secure = "https" in (request.url.scheme, request.headers.get("origin", "").split(":")[0])
    path = request.scope["root_path"]
    response.set_cookie(
        name, value, seconds, path=path, secure=is_secure, httponly=True, samesite="lax"
    )
