"""The docs' `python` and `sh` blocks run. `bash` blocks install things or need the corpora."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples(page, monkeypatch, run_module):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv(
        "SPACY_CONFIG_OVERRIDES", "--training.max_steps 3 --training.eval_frequency 3"
    )
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    # Plain commands run in this process, and the lines between them in a shell.
    for number, part in enumerate(re.split(r"^eventdet ([^|<>\n]*)\n", script, flags=re.M)):
        if number % 2:
            run_module("spacy_eventdet.cli", *shlex.split(part, comments=True))
        elif part:
            result = subprocess.run(["sh", "-ec", part], capture_output=True, text=True)
            assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
