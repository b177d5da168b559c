from datetime import UTC, datetime


def utc_now() -> datetime:
    return datetime.now(UTC)


def expired(until: datetime, now: datetime) -> bool:
    return until < now
