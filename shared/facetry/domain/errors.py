"""One error hierarchy. A message names the cause and, where there is one, the remedy."""


class FacetryError(Exception):
    """Each door maps these once: to an HTTP status, an exit code, a dead letter or a retry."""


class BadInput(FacetryError, ValueError):
    """The input can never be processed as it is."""


class TooLarge(BadInput):
    """The input is past a stated limit."""


class NotFound(FacetryError):
    """No such collection, document, facet, category or model."""


class Conflict(FacetryError):
    """The request is well formed, but does not fit the present state."""


class Unauthenticated(FacetryError):
    """No token, or one that is unknown or revoked."""


class Forbidden(FacetryError):
    """The person's role does not allow this."""


class BadSettings(FacetryError):
    """A setting is wrong or missing."""


class Unavailable(FacetryError):
    """A passing fault of the database or the broker. The same request may succeed later."""


class DamagedModel(FacetryError):
    """A part of a stored model is missing, or fails its checksum."""
