import inspect
import json
import re

import click
import pytest

from contextguard import Workspace, __version__
from contextguard.cli.app import cli
from contextguard.config import Settings, UserConfig, parse_settings
from tests.transcripts import ROOT, WITH_TRANSCRIPTS, replayed, steady

PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[page])


def commands_under(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from (
            commands_under(command, f"{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]
        )


def anchors_in(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", WITH_TRANSCRIPTS)
def test_the_examples_print_what_the_page_shows(tmp_path, page):
    assert "$ ctxguard" in "".join(blocks(page, "console"))
    real = replayed(PAGES[page], tmp_path.resolve() / "reader")
    assert steady(real) == steady(PAGES[page]), "`python -m tests.transcripts` brings the page up to date"


def test_the_python_examples_run(folder, monkeypatch):
    monkeypatch.chdir(folder.root)
    exec("\n".join(blocks("docs/python-api.md", "python")), {})
    assert folder.workspace.list()


def test_the_commands_page_has_every_command_with_exactly_its_options():
    rows = "".join(re.findall(r"(?m)^\| `.*?` \|", PAGES["docs/commands.md"]))
    for name, command in commands_under(cli):
        usages = " ".join(re.findall(rf"`({name}(?: [^`]*)?)`", rows))
        options = {max(each.opts, key=len) for each in command.params if isinstance(each, click.Option)} - {"--json"}
        assert usages, name
        assert options == set(re.findall(r"--[\w-]+", usages)), name


def test_every_setting_and_variable_is_documented():
    settings = (*Settings._fields, *UserConfig._fields)
    assert [name for name in settings if not re.search(rf"`\[?{name}\]?`", PAGES["docs/settings.md"])] == []
    assert parse_settings(blocks("docs/settings.md", "toml")[0].encode()).pinned
    source, manual = "".join(path.read_text() for path in ROOT.glob("contextguard/**/*.py")), "".join(PAGES.values())
    assert [name for name in re.findall(r"CTXGUARD_[A-Z_]+", source) if name not in manual] == []


def test_every_method_of_the_workspace_is_documented_with_its_parameters():
    for name, method in inspect.getmembers(Workspace, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            shown = re.findall(rf"`{name.replace('__init__', 'Workspace')}\((.*?)\)`", PAGES["docs/python-api.md"])
            assert shown, name
            assert set(inspect.signature(method).parameters) - set(re.findall(r"\w+", str(shown))) == {"self"}, name


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page, text in PAGES.items():
        for link, file, anchor in re.findall(r"\]\((([\w./-]*)(?:#([\w-]+))?)\)", text):
            target = (ROOT / page).parent / file if file else ROOT / page
            assert target.exists() and (not anchor or anchor in anchors_in(target)), f"{page} links to {link}"
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []


def test_the_readme_has_the_test_command_that_ci_runs():
    assert re.search(r"(?m)^(.*pytest.*) \|\| exit 1$", (ROOT / ".ci/run").read_text())[1] in PAGES["README.md"]


def test_the_changelog_and_the_plugins_have_the_packages_version():
    assert re.search(r"(?m)^## (\S+)", PAGES["CHANGELOG.md"])[1] == __version__
    files = [*ROOT.glob("plugins/**/*.json"), *ROOT.glob("contextguard/hosts/**/*.json")]
    manifests = [path for path in files if path.parent.name != "hooks"]
    assert {json.loads(path.read_text()).get("version") for path in manifests} - {None} == {__version__}
