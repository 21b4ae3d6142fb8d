"""Who a token belongs to."""

import hmac

from facetry.domain.errors import Unauthenticated
from facetry.domain.people import ADMIN, Actor
from facetry.service.runtime import Runtime


def authenticate(runtime: Runtime, token: str, collection: str | None) -> Actor:
    """The token's owner, with their role in this collection, or in the whole installation."""
    if hmac.compare_digest(token.encode(), runtime.admin_token.encode()):
        return ADMIN
    raise Unauthenticated("The token is unknown, or has been revoked.")
