"""One self-contained, printable HTML page: the conclusion first, then plots and tables."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from risk_calibration.reports.blocks import Plot, Section, Table

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["base64"] = lambda data: b64encode(data).decode()
_TEMPLATES.tests["plot"] = lambda block: isinstance(block, Plot)
_TEMPLATES.tests["table"] = lambda block: isinstance(block, Table)


def render(
    title: str,
    *,
    conclusion: Sequence[str],
    sections: Sequence[Section],
    cautions: Sequence[str] = (),
    facts: Mapping[str, str] | None = None,
) -> str:
    """`conclusion` is paragraphs in plain words, the first its headline. `facts` say what was analysed."""
    return _TEMPLATES.get_template("report.html").render(
        title=title, conclusion=conclusion, cautions=cautions, facts=facts, sections=sections
    )
