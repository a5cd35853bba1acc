"""`periop simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from cds_service.extras import needing

commands = typer.Typer()


@commands.command()
def simulate(
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")],
    rows: Annotated[int, typer.Option(min=1, max=5_000_000, metavar="N", help="Operations in all.")] = 96_000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same table.")] = 0,
) -> None:
    """Write a simulated registry of heart surgery, to practise on. No row is a real patient."""
    with needing("analysis"):
        from risk_calibration import simulation
        from risk_calibration.tables import write_table

    registry = simulation.simulate_registry(rows, seed=seed)
    write_table(registry, out)
    print(f"Wrote {rows:,} simulated operations, with {registry['died'].sum():,} deaths, to {out}.\n{simulation.TRUTH}")
