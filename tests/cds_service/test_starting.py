"""What `periop` lists, what it loads, and what it says when an extra is missing."""

import json
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support.commands import periop
from tests.support.paths import REPO

EXTRAS = ("numpy", "polars", "scipy", "matplotlib", "fastexcel", "xlsxwriter", "sklearn", "lightgbm", "threadpoolctl")
SERVICE = ("flask", "sqlalchemy", "requests", "fhir_mapping")
TABLE = ["in.csv", "--score", "s-mpm", "--outcome", "died"]

WITHOUT = """
import json, sys
sys.modules.update(dict.fromkeys(json.loads(sys.argv[1])))
from tests.support.commands import periop
print(json.dumps([periop(*each) for each in json.loads(sys.argv[2])]))
"""


def runs_without(modules, *commands):
    arguments = [sys.executable, "-c", WITHOUT, json.dumps(modules), json.dumps(commands)]
    return json.loads(subprocess.run(arguments, cwd=REPO, capture_output=True, check=True).stdout)


def listed_commands():
    return re.findall(r"(?m)^│ ([a-z][a-z-]+) ", periop("--help").out)


def test_help_groups_the_commands_by_role():
    text = periop("--help").out
    order = [text.index(each) for each in ("For clinicians", "│ score ", "For analysts", "│ validate ")]
    assert order == sorted(order)


def test_help_writes_arguments_as_the_manual_does_with_no_python_type():
    text = "".join(periop(*each, "--help").out for each in ([], ["assess"], ["scores"], ["validate"]))
    assert re.findall(r"\[OPTIONS\] (\S+)", text) == ["COMMAND", "PATH...", "[SCORE]", "TABLE"]
    assert not re.search(r"<(bool|str|path|list)", text)


def test_the_version_is_the_installed_one_and_help_has_its_short_form():
    assert periop("--version").out == f"periop-cds {version('periop-cds')}\n"
    assert periop("score", "-h").out == periop("score", "--help").out


def test_help_and_one_patients_score_load_neither_the_service_nor_the_extras():
    runs = runs_without([*EXTRAS, *SERVICE], ["--help"], ["score", "s-mpm", "asa=3"])
    assert [status for status, _, _ in runs] == [0, 0]


def test_on_a_plain_install_each_command_has_its_help_and_says_which_extra_it_needs(tmp_path):
    out = ["--out", str(tmp_path / "out.csv")]
    needing = [
        ["score", "s-mpm", "in.csv", *out],
        ["simulate", *out],
        ["cohort", str(tmp_path), "--score", "s-mpm", *out],
        ["validate", *TABLE],
        ["compare", *TABLE, "--centre", "centre"],
        ["update", *TABLE, "--out", str(tmp_path / "out.json")],
        ["study", *TABLE, "--year", "year"],
    ]
    names = listed_commands()
    runs = runs_without(EXTRAS, *needing, *([name, "--help"] for name in names))
    assert [err for status, _, err in runs[: len(needing)] if not (status and "[analysis]" in err)] == []
    assert [re.search(r"Usage: periop (\S+)", out)[1] for _, out, _ in runs[len(needing) :]] == names


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["scor"], "Did you mean 'score'"),
        (["--", "score", "x"], "no score"),
        (["score", "s-mpm", "asa=3", "--out", "a.csv"], "go with a table"),
        (["score", "s-mpm", "a.csv", "b.csv", "--out", "c.csv"], "one table at a time"),
        (["validate", *TABLE, "--report", "audit.PDF"], "Name it audit.html"),
    ],
)
def test_a_mistake_is_never_a_quiet_success(arguments, said):
    run = periop(*arguments)
    assert run.status
    assert said in run.err
