"""The docs' examples run, and their generated parts are current."""

import re
import runpy
import shlex

import pytest

from tests.helpers import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```(console|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page):
    names = {"__name__": "example"}
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page, "exec"), names)
            continue
        for line in text.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = cli(*arguments)
            assert (program, result.exit_code) == ("vecsim", 0), result.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_reference_pages_are_current():
    for page, text in runpy.run_path(ROOT / "tools/write_reference.py")["pages"]().items():
        assert page.read_text("utf-8") == text, "run tools/write_reference.py"
