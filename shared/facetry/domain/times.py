"""Times are whole nanoseconds since 1970, fine enough to order the entries of a stream."""

from datetime import UTC, datetime, timedelta

MICROSECOND = 1000
SECOND = 10**9
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_datetime(time: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time // MICROSECOND)


def from_datetime(moment: datetime) -> int:
    """A moment without a zone is read as UTC."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return min(max((aware - _EPOCH) // timedelta(microseconds=1) * MICROSECOND, 0), 2**62)
