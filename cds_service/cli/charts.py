"""`periop assess` and `periop codes`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from cds_service.cli.options import AsJson, Config, print_json
from risk_scores.errors import InputError

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Hook requests, Bundles or NDJSON, plain or gzipped; or folders of them."),
]
Issuer = Annotated[
    str | None, typer.Option("--ehr", metavar="EHR", help="Whose charts these are, if the settings name several.")
]

commands = typer.Typer()


@commands.command()
def assess(
    paths: Paths,
    patient: Annotated[str | None, typer.Option(metavar="ID", help="Only this patient.")] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Score what was current then, from what was known then.")
    ] = None,
    config: Config = None,
    ehr: Issuer = None,
    as_json: AsJson = False,
) -> None:
    """Score saved charts or hook requests, and explain every input and every silence."""
    from cds_service.replay import Replay
    from cds_service.saved.entered import entries_in
    from cds_service.settings import load_settings

    settings = load_settings(config, default_database=config is not None)
    replay = Replay(settings, _moment(as_of) if as_of is not None else None, entries_in(settings, ehr))
    results = replay.of_files(paths, patient)
    if not as_json:
        from cds_service.cli.display import print_result

        for result in results:
            print_result(result)
        return
    consultations = [(result.patient, one) for result in results for one in result.consultations]
    document = {
        "assessments": [each for _, one in consultations if one.appraisal for each in one.appraisal.assessments_json()]
    }
    if silences := [
        {"patient": who, "stage": one.stage.value, "reason": one.silence.value}
        for who, one in consultations
        if one.silence
    ]:
        document["silences"] = silences
    print_json(document)


@commands.command()
def codes(
    paths: Paths,
    config: Config = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this new file, not to the screen.")] = None,
) -> None:
    """List the codes and units that nothing maps, most frequent first, as a CSV file to fill in.

    Fill in `maps_to`, and name the file under `code_files` in the settings. The `likely` column is a guess, and is
    never applied.
    """
    from cds_service.saved.inputs import find_inputs
    from cds_service.saved.reading import bundles_in
    from cds_service.settings import load_settings
    from cds_service.spreadsheets import csv_text
    from fhir_mapping.unmapped import Row, Survey

    if out and out.exists():
        raise InputError(f"{out} exists, and may have been filled in. Name a new file.")
    survey, is_empty = Survey(site := load_settings(config).site()), True
    for piece in find_inputs(paths, site).pieces:
        for bundle in bundles_in(piece):
            survey.add(bundle)
            is_empty = False
    if is_empty:
        raise InputError("The input holds no FHIR JSON or NDJSON.")
    text = csv_text(Row._fields, survey.rows())
    if out is None:
        print(text, end="")
        return
    try:
        out.write_text(text, encoding="utf-8-sig")  # by which a spreadsheet knows the encoding
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}.") from None


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--as-of {text!r} is not a time such as 2026-03-01T08:00:00+01:00.") from None
    if not 1800 <= moment.year <= 9000:
        raise InputError(f"--as-of {text!r} is not in a plausible year.")
    return moment
