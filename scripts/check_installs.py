"""Install Muntin as users do, into empty environments, and run a job of each extra in them.

python -m scripts.check_installs                     the wheel, plain, on this Python
python -m scripts.check_installs --python 3.13 --extra geo --extra service --git
python -m scripts.check_installs --extra geo --lowest
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
_DRAW = "python examples/draw_facade.py"
JOBS = {
    "plain": [
        f"{_DRAW} house.jpg --yaw 15",
        "muntin facade house.jpg -o out --width-m 15.6 --export dxf,gbxml,honeybee,cityjson",
        "muntin regularize out/house.mask.png -o shapes",
        "muntin patterns out -o patterns",
    ],
    "geo": [
        "python examples/footprints_town.py town",
        "muntin footprints town/scene.tif -o town/new.gpkg --register town/register.gpkg",
        "muntin square town/new.gpkg -o town/squared.parquet",
        "python examples/district/run.py district",
    ],
    "train": [
        "mkdir labelled",
        "cp house.jpg labelled/house.jpg",
        "cp out/house.mask.png labelled/house.png",
        "muntin train labelled -o run --from fast --steps 2 --checks 1 --split 100/0/0",
        "muntin facade house.jpg -o again --model run/model.muntin",
    ],
    "service": ["python -c 'import muntin.service.web.app, muntin.service.queue.worker'"],
}


def run(*words: object, folder: Path = ROOT) -> None:
    print("$", *words, flush=True)
    subprocess.run([str(word) for word in words], cwd=folder, check=True)


def check(folder: Path, python: str, extras: list[str], *, git: bool, lowest: bool) -> None:
    uv = (sys.executable, "-m", "uv", "--quiet")
    run(*uv, "venv", "--python", python, folder / "env")
    source = f"git+{ROOT.as_uri()}"
    if not git:
        run(*uv, "build", "--wheel", "-o", folder)
        source = next(folder.glob("*.whl")).as_uri()
    wanted: list[object] = [f"muntin[{','.join(extras)}] @ {source}"]
    if lowest:  # Only the project file makes its dependencies direct ones.
        wanted += ["--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml"]
        wanted += [f"--extra={extra}" for extra in extras]
    run(*uv, "pip", "install", "--python", folder / "env", *wanted)
    (folder / "examples").symlink_to(ROOT / "examples")
    for line in (line for extra in ("plain", *extras) for line in JOBS[extra]):
        program, *arguments = shlex.split(line)
        installed = folder / "env" / "bin" / program
        run(installed if installed.exists() else program, *arguments, folder=folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--extra", action="append", default=[], choices=list(JOBS)[1:])
    parser.add_argument("--git", action="store_true", help="from the last commit's URL")
    parser.add_argument("--lowest", action="store_true", help="the oldest libraries allowed")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        check(Path(name), given.python, given.extra, git=given.git, lowest=given.lowest)
