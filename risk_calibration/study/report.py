"""The study as one page for a committee."""

from risk_calibration.reports.blocks import Section
from risk_calibration.reports.page import render
from risk_calibration.study import wording
from risk_calibration.study.running import Study


def study_report(study: Study) -> str:
    tables = [wording.candidates_table(name, verdict) for name, verdict in study.verdicts.items()]
    return render(
        wording.scope(study),
        conclusion=[*wording.conclusion(study), *wording.findings(study)],
        cautions=study.notes,
        sections=[Section("The methods compared", tables)],
    )
