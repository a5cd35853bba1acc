"""Say what to install when a command needs an extra that is not there."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from risk_scores.errors import InputError

DISTRIBUTION = "periop-cds"


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra's modules."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"This needs the {extra} extra, as {error.name} is not installed. {adding(extra)}") from None


def adding(extra: str) -> str:
    """It names this environment's Python, since a bare `pip` is another's unless the environment was activated."""
    python = shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return how_to_install(installer, extra)


def how_to_install(installer: str, extra: str) -> str:
    """The extra comes from where this copy came from, so that the command works in any folder and changes no code."""
    if arguments := _from_origin(extra):
        return f"Run:\n  {installer} {shlex.join(arguments)}"
    return f"In a clone of {DISTRIBUTION}, run:\n  {installer} '.[{extra}]'"


def _from_origin(extra: str) -> list[str] | None:
    from importlib.metadata import distributions

    origin = next((each.origin for each in distributions(name=DISTRIBUTION)), None)
    if origin is None:
        return None
    path = Path.from_uri(origin.url) if origin.url.startswith("file:") else None
    if path and not path.exists():
        return None
    if vcs := getattr(origin, "vcs_info", None):
        return [f"{DISTRIBUTION}[{extra}] @ {vcs.vcs}+{origin.url}@{vcs.commit_id}"]
    if getattr(getattr(origin, "dir_info", None), "editable", False):
        return ["--editable", f"{path}[{extra}]"]
    return [f"{DISTRIBUTION}[{extra}] @ {origin.url}"]
