"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil

import pytest

from tests.support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, cli):
    text = page.read_text("utf-8")
    for folder in ("data", "strategies"):
        shutil.copytree(ROOT / folder, folder)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, {"__name__": __name__})
    check_commands_and_links(page, cli)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_tutorial(page, cli, tmp_path):
    text = page.read_text("utf-8")
    with_output = runpy.run_path(str(page.with_name("run.py")))["with_output"]
    advice = "Run python docs/tutorials/run.py, and reread the prose."
    assert with_output(page).split() == text.split(), advice  # pandas 2 spaces columns otherwise.
    figures = re.findall(r"\]\((.*\.png)\)", text)
    assert sorted(figures) == sorted(figure.name for figure in tmp_path.glob("*.png"))

    decimals = re.compile(r"\d+\.\d+").findall
    printed = "".join(re.findall(r"```text\n.*?```", text, re.DOTALL))
    prose = re.sub(r"```.*?```|`.*?`", "", text, flags=re.DOTALL)
    assert set(decimals(prose)) <= set(decimals(printed))
    check_commands_and_links(page, cli)


def check_commands_and_links(page, cli):
    text = page.read_text("utf-8")
    for command in re.findall(r"(?m)^portfolio (\w+ --(?:dataset|prices) [^#\n]*)", text):
        assert cli(*shlex.split(command)).status == 0, command
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
