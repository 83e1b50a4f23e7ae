"""Fails if a module uses one that stands above it. docs/architecture.md says what each is for."""

import sys
from pathlib import Path

from .check import violations

# From the top down. A module may use those that come after it.
ORDER = {
    "app": "load cases agents project endpoints hooks settings tools models schema files purpose secret suggest",
    "core": (
        "activity timeline job thread event context graph history hook run ledger message interrupt memory display "
        "user file charset json text timetable time id"
    ),
    "engine": (
        "api load operator background run graph tools hooks memory ctx work thread cluster live observe catalog access "
        "quota error"
    ),
    "server": "router surfaces ops wire transfer auth http",
}
# The folders within these know nothing of each other.
APART = {"server": "surfaces"}


def main() -> int:
    found = []
    for crate, order in ORDER.items():
        source = Path("crates", crate, "src")
        files = {path.relative_to(source).as_posix(): path.read_text() for path in sorted(source.rglob("*.rs"))}
        found += [f"{source}/{violation}" for violation in violations(files, order.split(), APART.get(crate))]
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


sys.exit(main())
