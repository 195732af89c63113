import re
from pathlib import Path

import click
import pytest

from contextguard import Workspace
from contextguard.cli.app import cli
from contextguard.config import Settings, parse_settings
from tests.transcripts import output_of, steady, steps_in

ROOT = Path(__file__).parent.parent
PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[page])


def commands_under(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from (
            commands_under(command, f"{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]
        )


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_examples_print_what_the_page_shows(folder, page):
    steps = list(steps_in(PAGES[page]))
    assert steps
    for command, shown in steps:
        assert steady(output_of(command, folder.root)) == steady(shown), command


def test_the_python_examples_run(folder, monkeypatch):
    monkeypatch.chdir(folder.root)
    exec("\n".join(blocks("docs/python-api.md", "python")), {})
    assert folder.workspace.list()


def test_every_command_and_option_is_documented():
    for name, command in commands_under(cli):
        usages = " ".join(re.findall(rf"`({name}(?: [^`]*)?)`", PAGES["docs/commands.md"]))
        options = {max(each.opts, key=len) for each in command.params if isinstance(each, click.Option)} - {"--json"}
        assert usages, name
        assert options <= set(re.findall(r"--[\w-]+", usages)), name


def test_every_setting_and_variable_is_documented():
    assert [name for name in Settings._fields if f"`{name}`" not in PAGES["docs/settings.md"]] == []
    assert parse_settings(blocks("docs/settings.md", "toml")[0].encode()).pinned
    source, manual = "".join(path.read_text() for path in ROOT.glob("contextguard/**/*.py")), "".join(PAGES.values())
    assert [name for name in re.findall(r"CTXGUARD_[A-Z_]+", source) if name not in manual] == []


def test_every_method_of_the_workspace_is_documented():
    methods = [name for name, value in vars(Workspace).items() if callable(value) and not name.startswith("_")]
    assert [name for name in methods if f"`{name}(" not in PAGES["docs/python-api.md"]] == []


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\(([\w./-]+\.(?:md|png))", text):
            assert ((ROOT / page).parent / target).exists(), f"{page} links to {target}"
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []
