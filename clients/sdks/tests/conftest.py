"""The fixtures. Each test file gets one server, on the file's own `APP` if it has one.

EVERTHREAD_BIN names the binary, if it is not the debug build. EVERTHREAD_TEST_NODE names Node, if it is not on PATH.
With EVERTHREAD_TEST_STORE=postgres, each server gets a database in the cluster of scripts/postgres.
"""

import gc
import os
import shutil
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness import APP, Model, Page, Relay, Server, app, unique

HOME = Path(__file__).parents[1]
TARGET = HOME.parents[1] / os.environ.get("CARGO_TARGET_DIR", "target")
BINARY = Path(os.environ.get("EVERTHREAD_BIN", TARGET / "debug/everthread")).absolute()
NODE = shutil.which(os.environ.get("EVERTHREAD_TEST_NODE", "node"))
CLUSTER = os.environ["EVERTHREAD_TEST_POSTGRES"] if os.environ.get("EVERTHREAD_TEST_STORE") == "postgres" else None
IS_CI = bool(os.environ.get("CI"))

SERVERS = pytest.StashKey[list[Server]]()


def pytest_configure():
    """Empties the environment, where the clients would find keys, addresses, proxies and switches for tracing."""
    for name in os.environ.keys() - {"HOME", "LANG", "PATH", "TERM", "TMPDIR"}:
        del os.environ[name]
    os.environ.update(LANGSMITH_TRACING="false", OTEL_INSTRUMENTATION_A2A_SDK_ENABLED="false")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Shows the end of each server's log beside a failure."""
    # On Python 3.11, a finalizer that runs while pytest parses a traceback's source ends the whole run.
    gc.disable()
    try:
        report = yield
    finally:
        gc.enable()
    if report.failed:
        for log in (server.log for node in item.listchain() for server in node.stash.get(SERVERS, [])):
            if log.exists():
                report.sections.append((str(log), log.read_text(errors="replace")[-3000:]))
    return report


@pytest.fixture(scope="session")
def model():
    with closing(Model()) as model:
        yield model


@pytest.fixture(scope="session")
def server_on():
    """Makes a server on a folder, and does not start it. It ends with the test or fixture whose `request` is given."""

    def make(request, folder, command="start"):
        server = Server(BINARY, folder, command)
        request.node.stash.setdefault(SERVERS, []).append(server)
        request.addfinalizer(server.kill)
        return server

    return make


@pytest.fixture(scope="session")
def write_app(model, tmp_path_factory):
    """Writes an app that has the given files and a store of its own, and gives its folder.

    With `packages`, its workers can import LangGraph and LangChain, and `ChatOpenAI` calls the scripted model.
    """

    def write(files, packages=False):
        folder = tmp_path_factory.mktemp("server") / "app"
        app.write(folder, files, model.url, CLUSTER and create_database(CLUSTER))
        if packages:
            app.add_packages(folder, model.url)
        return folder

    return write


@pytest.fixture(scope="module")
def start_server(request, server_on, write_app):
    """Starts a server on what `write_app` writes. It lasts until the end of the test file."""

    def start(files, packages=False):
        server = server_on(request, write_app(files, packages))
        server.start()
        return server

    return start


@pytest.fixture(scope="module")
def server(request, start_server):
    return start_server(getattr(request.module, "APP", APP))


@pytest.fixture
def relay(server):
    with closing(Relay(server.port)) as relay:
        yield relay


@pytest.fixture(scope="session")
def node():
    """The path of a Node that the JavaScript clients run on. Without one the test is skipped, and in CI it fails."""
    give_up = pytest.fail if IS_CI else pytest.skip
    if not NODE or int(subprocess.check_output([NODE, "--print", "process.versions.node"]).split(b".")[0]) < 22:
        give_up("Node 22 or newer is not on PATH, and EVERTHREAD_TEST_NODE does not name it")
    if not (HOME / "node_modules/.installed").exists():
        give_up("the JavaScript clients are not installed")
    return NODE


@pytest.fixture
def page(node):
    """Opens a page each time that it is called."""
    with ExitStack() as pages:
        yield lambda: pages.enter_context(closing(Page(node)))


@pytest.fixture
def needs_postgres():
    if not CLUSTER:
        pytest.skip("this test needs EVERTHREAD_TEST_STORE=postgres")


def create_database(cluster):
    name = f"sdks_{unique()}"
    subprocess.run(["createdb", "--maintenance-db", cluster, name], check=True)
    return f"{cluster.rpartition('/')[0]}/{name}"
