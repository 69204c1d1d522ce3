"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, cli):
    text = page.read_text("utf-8")
    for folder in ("data", "strategies"):
        shutil.copytree(ROOT / folder, folder)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, {"__name__": __name__})
    for command in re.findall(r"(?m)^portfolio (\w+ --(?:dataset|prices) [^#\n]*)", text):
        assert cli(*shlex.split(command)).status == 0, command
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
