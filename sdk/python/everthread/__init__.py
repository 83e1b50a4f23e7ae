"""The types that Everthread hands to your code. A worker provides this module, so it needs no install."""

from ._context import Context, Signal, User

__all__ = ["Context", "Signal", "User"]
