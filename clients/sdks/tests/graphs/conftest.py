"""The fixtures of the tests of graphs. Importing LangChain takes seconds, so these files share one server."""

from contextlib import ExitStack

import pytest

from harness import token, unique
from harness.api import Api
from harness.graphs import LANGUAGES, PROJECT, Thread
from harness.langgraph import connect

SETTINGS = """
[providers.openai.models.m]
price = { input = 1000, output = 2000 }
[[budgets]]
per = "user"
id = "thrifty"
period = "month"
tokens = 15
"""


@pytest.fixture(scope="session")
def server(request, server_on, write_app):
    files = {**PROJECT, "everthread.toml": PROJECT["everthread.toml"] + SETTINGS}
    server = server_on(request, write_app(files, packages=True))
    server.start()
    return server


@pytest.fixture(scope="session")
def client(server):
    with connect(server) as client:
        yield client


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture
def thread_of(server, client, language):
    """Makes a thread for the graph of that name, in the test's language."""
    return lambda name, id=None: Thread(server, client, f"{name}-{language}", id)


@pytest.fixture
def api_on():
    """Signs in to a server's own routes."""
    with ExitStack() as clients:

        def sign_in(server, key=None):
            api = Api(server, key or token("alice"))
            clients.enter_context(api.http)
            return api

        yield sign_in


@pytest.fixture
def api(server, api_on):
    return api_on(server)


@pytest.fixture
def new_user(server, api_on):
    """Signs in as a user who has done nothing yet, by default in a tenant of their own."""

    def sign_in(id="user", tenant=None):
        return api_on(server, server.command("keys", "create", "--user", id, "--tenant", tenant or unique()).split()[0])

    return sign_in
