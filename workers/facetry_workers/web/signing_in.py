"""Signing in and out."""

import re
import secrets
from urllib.parse import urlencode

from starlette.responses import Response

from facetry.service.collaboration import sessions
from facetry.service.runtime import DEFAULT_COLLECTION, Runtime
from facetry_workers.web import PREFIX
from facetry_workers.web._routing import Pages
from facetry_workers.web._security import SESSION, set_cookie
from facetry_workers.web._visit import Visit

pages = Pages()

_OWN_PAGE = re.compile(r"[a-z-]+\?[ -~]*")


def admin_link(runtime: Runtime, url: str, collection: str = "") -> str:
    """The code is in the fragment, which a browser sends neither to a server nor as a Referer."""
    query = ""
    if collection not in ("", DEFAULT_COLLECTION):
        query = "?" + urlencode({"next": "explore?" + urlencode({"collection": collection})})
    return f"{url}{PREFIX}/sign-in{query}#{sessions.admin_link_code(runtime)}"


@pages.get("sign-in", None)
def form(visit: Visit) -> Response:
    if visit.secret:
        return visit.show("sign_in.html")
    # This cookie opens nothing. The form's token rests on it, as it will on the session's.
    visit.secret = secrets.token_urlsafe(32)
    response = visit.show("sign_in.html")
    set_cookie(visit.request, response, SESSION, visit.secret, sessions.SESSION_SECONDS)
    return response


@pages.post("sign-in", None)
def sign_in(visit: Visit) -> Response:
    secret = sessions.sign_in(visit.runtime, visit.text("token"))
    sessions.sign_out(visit.runtime, visit.secret)
    wanted = visit.text("next")
    response = visit.go(visit.path(wanted if _OWN_PAGE.fullmatch(wanted) else ""))
    set_cookie(visit.request, response, SESSION, secret, sessions.SESSION_SECONDS)
    return response


@pages.post("sign-out", None)
def sign_out(visit: Visit) -> Response:
    sessions.sign_out(visit.runtime, visit.secret)
    response = visit.go(visit.path("sign-in"), "You are signed out.")
    set_cookie(visit.request, response, SESSION, "", 0)
    return response
