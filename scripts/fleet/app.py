"""Writes the app that the servers serve: its settings and users, and the files that the features bring."""

from pathlib import Path

from . import receiver, traces
from .accounts import CALLERS, USERS, id_of, tenant_of, token_of

_SETTINGS = """\
model = "mock/model"

[providers.mock]
api = "openai-chat"
base_url = "${MODEL_URL}"

[server]
heartbeat = "500ms"
drain = "1s"

[store]
url = "${STORE_URL}"
"""


def write(folder: Path, files: dict[str, str], lease: int | None, webhook: str | None) -> None:
    settings = _SETTINGS + (f'lease = "{lease}s"\n' if lease else "") + "".join(map(_token, CALLERS))
    if webhook:
        settings += f'\n[[webhooks]]\nurl = "{webhook}"\nsecret = "{receiver.SECRET}"\n'
    write_files(folder, {"everthread.toml": settings, **traces.HELPERS, **files})


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def link(folder: Path, links: dict[str, Path]) -> None:
    for name, target in links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)


def _token(account: str) -> str:
    entry = f'\n[[auth.tokens]]\nuser = "{id_of(account)}"\ntoken = "{token_of(account)}"\n'
    entry += f'tenant = "{tenant_of(account)}"\n' if tenant_of(account) else ""
    return entry + ("" if account in USERS else "admin = true\n")
