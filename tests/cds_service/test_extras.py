"""The command that adds an extra suits the way in which the package was installed."""

import json
import shlex
import sys

import pytest

from cds_service import extras


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    """Stand in for the record that an installer leaves (PEP 610)."""

    def install(**origin):
        record = tmp_path / "periop_cds-1.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Name: periop-cds\nVersion: 1\n")
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(tmp_path)

    return install


def command():
    return shlex.split(extras.adding("analysis").splitlines()[-1])


def test_an_editable_clone_stays_editable_whatever_its_folder_is_called(installed_from, tmp_path):
    (clone := tmp_path / "Ann's clone").mkdir()
    installed_from(url=clone.as_uri(), dir_info={"editable": True})
    assert command()[-2:] == ["--editable", f"{clone}[analysis]"]


def test_an_install_from_git_keeps_its_commit(installed_from):
    installed_from(url="https://example.org/periop.git", vcs_info={"vcs": "git", "commit_id": "abc123"})
    assert command()[-1] == "periop-cds[analysis] @ git+https://example.org/periop.git@abc123"


def test_a_wheel_is_named_while_it_is_there_and_a_clone_once_it_is_gone(installed_from, tmp_path):
    (wheel := tmp_path / "periop_cds-1-py3-none-any.whl").touch()
    installed_from(url=wheel.as_uri(), archive_info={})
    assert command()[-1] == f"periop-cds[analysis] @ {wheel.as_uri()}"
    wheel.unlink()
    assert command()[-1] == ".[analysis]"
    assert extras.adding("analysis").startswith("In a clone")


@pytest.mark.parametrize(
    ("has_pip", "start"),
    [(True, [sys.executable, "-m", "pip", "install"]), (False, ["uv", "pip", "install", "--python", sys.executable])],
)
def test_the_command_installs_into_the_environment_that_is_running(installed_from, monkeypatch, has_pip, start):
    installed_from()
    monkeypatch.setattr(extras, "find_spec", lambda _: has_pip)
    assert command() == [*start, ".[analysis]"]
