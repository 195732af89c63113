"""Settings files, and the names of files."""

import os
import tomllib

import pytest

from contextguard import config, disk
from contextguard.errors import BadSetting
from contextguard.tracking import is_ambiguous_log_name, log_date


@pytest.mark.parametrize(
    "name",
    [
        *("2027-01-02", "2027_01_02", "20270102", "2027-1-2", "2027.01.02", "2027/01/02", "2027/1/2", "2027-01/02"),
        *("2027-01-02-deploy", "2027-01-02T0900", "20270102_0900", "2027/01/2027-01-02", "2027年1月2日"),
        *("2027-01-02/deploy", "2027/01/02/deploy", "2026-12-31/2027-01-02"),
    ],
)
def test_a_log_is_dated_however_the_day_is_spelled(name):
    assert log_date(f"memory/{name}.md") == log_date(f"{name}.MD") == "2027-01-02"
    assert not is_ambiguous_log_name(f"memory/{name}.md")


@pytest.mark.parametrize(
    "name", ["2027-02-30.md", "2027-13-01.md", "202701021.md", "2027-01.md", "2027-01-02.txt", "2027-01-02-old/a.md"]
)
def test_other_numbers_are_not_days(name):
    assert log_date(f"memory/{name}") is None
    assert not is_ambiguous_log_name(f"memory/{name}")


@pytest.mark.parametrize("name", ["01-02-2027", "1.2.2027", "25_01_2027-notes", "01022027", "27-01-02"])
def test_a_day_that_is_not_spelled_year_first_is_ambiguous(name):
    assert log_date(f"memory/{name}.md") is None
    assert is_ambiguous_log_name(f"memory/{name}.md")


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_editing_a_list_keeps_the_rest_of_the_file(start, newline):
    def saved(text):
        return (start + text.replace("\n", newline)).encode()

    text = '# Ours\npinned = [\n    "a", # why\n    "b",\n]\nbudget = 9  # small\n'
    assert config.edited(saved(text), "pinned", ["a", "ü"]) == saved(text.replace('"b"', '"ü"'))


@pytest.mark.parametrize("text", ["", "budget = 9", 'pinned = ["z", "y", "z"]', '[[canaries]]\nexpect = "x"\n'])
def test_editing_sets_one_key_and_no_other(text):
    values = ['say "hi"\n\x1b', "y", "z"]
    data = config.edited(text.encode(), "pinned", values)
    assert tomllib.loads(data.decode()) == tomllib.loads(text) | {"pinned": values}
    assert "pinned" not in tomllib.loads(config.edited(data, "pinned", None).decode())


def test_editing_reaches_into_tables():
    data = config.edited(b"x = 1\n", ["a", "/my path.d"], {"k": "v"})
    assert tomllib.loads(data.decode()) == {"x": 1, "a": {"/my path.d": {"k": "v"}}}


def test_the_user_config_is_checked_before_it_is_written():
    config.set_user_config("mirror", "/mnt/copy/")
    with pytest.raises(BadSetting, match="absolute path"):
        config.set_user_config("mirror", "copy")
    assert config.user_config().mirror == "/mnt/copy"


@pytest.mark.parametrize("flags", [os.O_RDONLY, os.O_WRONLY | os.O_APPEND | os.O_CREAT])
def test_a_fifo_is_refused_at_once(tmp_path, flags):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        disk.open_regular(str(tmp_path / "pipe"), flags)
