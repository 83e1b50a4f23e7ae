"""Makes the shim importable."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[4] / "sdk/python"))
# A new file under sdk/ would make cargo build the binary again.
sys.dont_write_bytecode = True
