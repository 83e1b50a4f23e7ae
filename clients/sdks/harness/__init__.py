"""What the tests with the protocols' client packages share. The fixtures are in tests/conftest.py."""

from .app import APP, TOOLS, USERS, agent, token
from .model import Model, Script
from .page import Page
from .relay import Relay
from .replies import Call, Fail, Say, Slow
from .server import Server
from .turns import ADD, ANSWER, CITY, borrowing, guarded, unique
from .wait import eventually

__all__ = [
    "ADD", "ANSWER", "APP", "CITY", "TOOLS", "USERS", "Call", "Fail", "Model", "Page", "Relay", "Say", "Script",
    "Server", "Slow", "agent", "borrowing", "eventually", "guarded", "token", "unique",
]  # fmt: skip
