"""Tells a provider's outage from a fault of the request. Each provider's client has exceptions of its own."""

import re

_STATUSES = {401, 402, 403, 408, 429, *range(500, 600)}
# `ModelAPIError` is LangChain's class for a failure on the provider's side, which in mid-stream has no status.
_CLASS_NAME = re.compile("Connect|Timeout|RemoteProtocolError|ModelAPIError")


def is_outage(error: BaseException) -> bool:
    """Also looks at the errors that this one was raised from."""
    holders = error, getattr(error, "response", None)
    codes = [getattr(holder, name, None) for holder in holders for name in ("status_code", "code")]
    if any(isinstance(code, int) and code in _STATUSES for code in codes):
        return True
    if any(_CLASS_NAME.search(base.__name__) for base in type(error).__mro__):
        return True
    cause = error.__cause__
    return cause is not None and cause is not error and is_outage(cause)
