from datetime import datetime
from zoneinfo import ZoneInfo

# It changes nothing, so it may run again after a crash.
idempotent = True


def local_time(zone: str = "UTC") -> str:
    """Tell the time in a time zone.

    Args:
        zone: An IANA name, such as Europe/Lisbon.
    """
    return datetime.now(ZoneInfo(zone)).strftime("%A %H:%M")
