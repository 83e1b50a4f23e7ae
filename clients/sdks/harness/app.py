"""The app folder that the server is started on, as a mapping from paths to text."""

from collections.abc import Mapping
from pathlib import Path

# The file in the app's folder where a tool writes its label as it starts.
EFFECTS = "effects.log"

CONFIG = """\
model = "mock/m"
[providers.mock]
api = "openai-chat"
base_url = "{model_url}"
api_key = "key"
[server]
heartbeat = "1s"
drain = "1s"
"""


def token(user: str) -> str:
    return f"{user}-0123456789abcdef0123456789"


def agent(front_matter: str = "", prompt: str = "You are helpful.") -> str:
    return f"---\n{front_matter}\n---\n{prompt}\n" if front_matter else f"{prompt}\n"


def _tool_with_effect(name: str) -> str:
    return f'''\
def {name}(label: str) -> str:
    """Leave a trace."""
    with open("{EFFECTS}", "a") as log:
        log.write(label + "\\n")
    return "did " + label
'''


USERS = f"""\
[[auth.tokens]]
user = "alice"
token = "{token("alice")}"
roles = ["staff"]
[[auth.tokens]]
user = "bob"
token = "{token("bob")}"
[[auth.tokens]]
user = "root"
token = "{token("root")}"
admin = true
"""

TOOLS = {
    "tools/add.py": 'def add(a: int, b: int) -> int:\n    """Add two numbers."""\n    return a + b\n',
    "tools/work.py": _tool_with_effect("work"),
    "tools/gated.py": _tool_with_effect("gated"),
}

APP = {
    **TOOLS,
    "everthread.toml": USERS,
    "agents/chat/agent.md": agent("description: Chats.\ntools: [add, work, gated]\napprove: [gated]"),
    "agents/lend/agent.md": agent("description: Borrows tools.\nclient_tools: true"),
}


def read(folder: Path) -> dict[str, str]:
    """The files of a folder in the repository, without what running it has left there."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    kept = (path for path in paths if not any(part.startswith((".", "__pycache__")) for part in path.parts))
    return {str(path): (folder / path).read_text(encoding="utf-8") for path in kept}


def write(folder: Path, files: Mapping[str, str], model_url: str, store_url: str | None) -> None:
    """Writes the files, with the model and the store added to their everthread.toml."""
    config = CONFIG.format(model_url=model_url) + files.get("everthread.toml", "")
    if store_url:
        config += f'\n[store]\nurl = "{store_url}"\nlease = "2s"\n'
    write_as_given(folder, {**files, "everthread.toml": config})


def write_as_given(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def add_packages(folder: Path, model_url: str) -> None:
    """Gives the app's workers LangGraph and LangChain in both languages, and points `ChatOpenAI` at the model."""
    link_packages(folder)
    with (folder / ".env").open("a") as env:
        env.write(f"OPENAI_BASE_URL={model_url}\nOPENAI_API_KEY=key\n")


def link_packages(folder: Path) -> None:
    for name in ".venv", "node_modules":
        (folder / name).symlink_to(Path(__file__).parents[1] / name)
