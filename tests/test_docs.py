"""The manual is run: its tutorials as written, and every other example as far as it can be."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from muntin.cli import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FEW_PHOTOS = "6"


def blocks(text, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)


def tutorials():
    for page in PAGES:
        for section in re.split(r"^## ", page.read_text(), flags=re.MULTILINE):
            if section.startswith("Tutorial"):
                yield pytest.param("".join(blocks(section, "sh")), id=page.stem)


def calls(page):
    """The lines of shell blocks that call Muntin, and such calls in the text that write output."""
    text = page.read_text()
    lines = "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines()
    for line in lines + re.findall(r"`(muntin [^`]* -o [^`]*)`", text):
        if line.strip().startswith("muntin "):
            yield shlex.split(re.split(r" [&>|]", line)[0], comments=True)[1:]


def shell(script, folder):
    """Run a script as from a clone's root."""
    (folder / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    call = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(call, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("script", list(tutorials()))
def test_a_tutorial_runs_as_written(script, tmp_path):
    assert script
    shell(re.sub(r"\b500\b", FEW_PHOTOS, script), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_have_the_options_that_are_shown(page):
    commands = typer.main.get_command(application()).commands
    for name, *arguments in calls(page):
        known = {
            option for each in commands[name].params for option in each.opts + each.secondary_opts
        }
        given = {word.partition("=")[0] for word in arguments if re.match(r"--?[a-z]", word)}
        assert given <= known, (name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_python_examples_run(tmp_path, monkeypatch):
    shell(
        "python examples/draw_facade.py house.jpg --yaw 10; muntin facade house.jpg -o results\n"
        "python examples/footprints_town.py town; cp town/scene.tif .",
        tmp_path,
    )
    monkeypatch.chdir(tmp_path)
    case = json.loads(blocks((ROOT / "docs/tunnel-method.md").read_text(), "json")[0])
    given = {"mask": [[2, 2, 2], [2, 3, 2], [2, 2, 2]], "case": case}
    for page in PAGES:
        names = dict(given)
        for example in blocks(page.read_text(), "python"):
            exec(compile(example, page.name, "exec"), names)
