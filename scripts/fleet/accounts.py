"""Who calls the servers. An account is written `tenant/user`, or as the user alone if they have no tenant."""

import re
from collections.abc import Iterable

# One id is three users, and another is two.
USERS = ("alice", "acme/alice", "umbra/alice", "bob", "acme/bob")
TENANT_ADMINS = ("acme/root", "umbra/root")
OPERATOR = "root"
CALLERS = (*USERS, *TENANT_ADMINS, OPERATOR)
# Whom a schedule in the front matter acts as, unless it names a user.
SCHEDULE = "schedule"

# The full stop keeps a preview that is cut short from naming somebody else.
_SIGNATURE = re.compile(r"says-([a-z/]+)\.")


def account(tenant: str | None, user: str) -> str:
    return f"{tenant}/{user}" if tenant else user


def tenant_of(account: str) -> str:
    """Empty for an account that has none."""
    return account.rpartition("/")[0]


def id_of(account: str) -> str:
    return account.rpartition("/")[2]


def reaches(caller: str, owner: str) -> bool:
    return caller in (owner, OPERATOR) or (caller in TENANT_ADMINS and tenant_of(caller) == tenant_of(owner))


def token_of(account: str) -> str:
    return f"{account}-only-for-this-throw-away-fleet"


def signature_of(account: str) -> str:
    return f"says-{account}."


def signers_of(texts: Iterable[str]) -> set[str]:
    return {signer for text in texts for signer in _SIGNATURE.findall(text)}
