"""The HTTP status of each error, for the server and for the client."""

from facetry.domain import errors

STATUSES: dict[type[errors.FacetryError], int] = {
    errors.TooLarge: 413,
    errors.BadInput: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Unavailable: 503,
}
"""The first class that fits counts."""
