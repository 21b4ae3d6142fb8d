"""Signing in from a browser. A session stands for a token, and ends when that token does."""

import hmac
import secrets

from facetry.domain.errors import Unauthenticated
from facetry.domain.people import ADMIN, Actor
from facetry.domain.times import SECOND
from facetry.service.collaboration.people import (
    authenticate,
    digest_of,
    is_admin_token,
    token_holder,
)
from facetry.service.runtime import Runtime
from facetry.store import sessions

SESSION_SECONDS = 14 * 86_400
LINK_SECONDS = 15 * 60
_LINK = "fcl_"


def admin_link_code(runtime: Runtime) -> str:
    """A code that `sign_in` takes in place of the admin token: once, and only for a short while."""
    return _open(runtime, runtime.admin_token, _LINK, LINK_SECONDS)


def sign_in(runtime: Runtime, token: str) -> str:
    """The secret of a new session, for a token or a link's code."""
    if (token := token.strip()).startswith(_LINK):
        _redeem(runtime, token)
        token = runtime.admin_token
    authenticate(runtime, token, None)
    return _open(runtime, token, "fcs_", SESSION_SECONDS)


def signed_in(runtime: Runtime, secret: str, collection: str | None) -> Actor:
    """As `authenticate`, for the secret of a session."""
    credential = None if secret.startswith(_LINK) else _credential(runtime, secret)
    if credential is None:
        raise Unauthenticated("You are not signed in, or your session has ended. Sign in again.")
    if hmac.compare_digest(credential, _admin_proof(runtime, secret)):
        return ADMIN
    return token_holder(runtime, credential, collection)


def sign_out(runtime: Runtime, secret: str) -> None:
    with runtime.database.write() as conn:
        sessions.remove(conn, digest_of(secret))


def _open(runtime: Runtime, token: str, prefix: str, seconds: int) -> str:
    secret, now = prefix + secrets.token_urlsafe(32), runtime.now()
    is_admin = is_admin_token(runtime, token)
    credential = _admin_proof(runtime, secret) if is_admin else digest_of(token)
    with runtime.database.write() as conn:
        sessions.remove_expired(conn, now)
        sessions.add(conn, digest_of(secret), credential, now + seconds * SECOND)
    return secret


def _redeem(runtime: Runtime, code: str) -> None:
    if _credential(runtime, code) == _admin_proof(runtime, code):
        with runtime.database.write() as conn:
            if sessions.remove(conn, digest_of(code)):
                return
    raise Unauthenticated("This link has been used, or has expired. Sign in with a token.")


def _credential(runtime: Runtime, secret: str) -> str | None:
    with runtime.database.read() as conn:
        return sessions.credential(conn, digest_of(secret), runtime.now())


def _admin_proof(runtime: Runtime, secret: str) -> str:
    """Someone chose the admin token, so a plain digest in the database could give it away."""
    return digest_of(f"{secret}\n{runtime.admin_token}")
