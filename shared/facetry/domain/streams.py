"""The names of the Redis streams and the Celery queues."""

DOCUMENTS = "facetry:documents"
VERDICTS = "facetry:verdicts"
SUGGESTIONS = "facetry:suggestions"
CHANGES = "facetry:changes"
DEAD = "facetry:dead"
REPLIES = "facetry:replies:"
"""Followed by the name that a producer gave as `reply_to`."""

GROUP = "facetry"
"""The consumer group on the input streams."""

INTAKE_QUEUE = "facetry.intake"
BACKGROUND_QUEUE = "facetry.background"
