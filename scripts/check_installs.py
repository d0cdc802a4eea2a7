"""Install Muntin as users do, plain and then with each extra alone, and run a job each time.

python -m scripts.check_installs                     the wheel on this Python, with geo and service
python -m scripts.check_installs --python 3.13 --extra train --git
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
        "muntin footprints town/scene.tif -o new.gpkg --register town/register.gpkg --model fast",
        "muntin square new.gpkg -o squared.parquet",
        "python examples/district/run.py district",
    ],
    "train": [
        "mkdir labelled",
        "cp house.jpg labelled/house.jpg",
        "cp out/house.mask.png labelled/house.png",
        "muntin train labelled -o run --from fast --steps 2 --checks 1 --split 100/0/0",
        "muntin facade house.jpg -o again --model run/model.muntin",
    ],
    "service": [
        "python scripts/check_page.py house.jpg",
        "python -c 'import muntin.service.queue.worker, muntin.service.queue.folder_work'",
    ],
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
    for name in ("examples", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    for job in ("plain", *extras):
        extra = "" if job == "plain" else job
        wanted: list[object] = [f"muntin[{extra}] @ {source}"]
        if lowest:  # Only the project file makes its dependencies direct ones.
            wanted += ["--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml"]
            wanted += [f"--extra={extra}"] * bool(extra)
        # --exact removes the previous extra, while the loops that Numba has compiled stay.
        run(*uv, "pip", "install", "--exact", "--python", folder / "env", *wanted)
        for program, *arguments in map(shlex.split, JOBS[job]):
            installed = folder / "env" / "bin" / program
            run(installed if installed.exists() else program, *arguments, folder=folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--extra", action="append", choices=list(JOBS)[1:])
    parser.add_argument("--git", action="store_true", help="from the last commit's URL")
    parser.add_argument("--lowest", action="store_true", help="the oldest libraries allowed")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        extras = given.extra or ["geo", "service"]
        check(Path(name), given.python, extras, git=given.git, lowest=given.lowest)
