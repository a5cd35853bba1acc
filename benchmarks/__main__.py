"""Every path in one table: `python benchmarks [--quick] [PART...]`."""

import subprocess
import sys
from pathlib import Path

PARTS = ("hooks", "app", "saved_charts", "tables", "validating", "updating", "exporting", "cohorts", "deriving")

named = [one for one in sys.argv[1:] if one != "--quick"]
if unknown := set(named) - set(PARTS):
    sys.exit(f"There is no part {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
for part in named or PARTS:
    # Each in a process of its own, since a child's peak memory starts from its parent's.
    print(f"\n### {part}\n", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py"), *{"--quick"} & {*sys.argv}], check=True)
