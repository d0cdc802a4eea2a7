"""Tunnel projects as tasks."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from muntin.errors import InputError
from muntin.io.alignments import DRAWING_SUFFIX, TABLE_SUFFIXES
from muntin.io.city import read_city_model
from muntin.io.documents import checked
from muntin.jobs.risk import assess_project
from muntin.progress import Report
from muntin.service.queue.messages import PathText, Task
from muntin.service.queue.roots import Roots
from muntin.service.queue.work import Ending, Options
from muntin.service.self_contained import check_vector_file
from muntin.tunnel.district.project import located, read_project

_READ_WITHOUT_GDAL = (*TABLE_SUFFIXES, DRAWING_SUFFIX)


class _RiskOptions(Options):
    project: PathText | None = None


_OPTIONS = TypeAdapter(_RiskOptions)


class RiskWork:
    """``muntin risk``. It is not split."""

    def __init__(self, task: Task, roots: Roots) -> None:
        name = checked(_OPTIONS, task.options, "The options").project
        source = roots.inside(task.source)
        self._project = roots.inside(source / name if name else _only_project(source))
        self._target, self._roots = roots.inside(task.target), roots

    def split(self) -> list[Any]:
        return []

    def run(self, part: Any) -> None:
        raise AssertionError("a project has no parts")

    def finish(self, report: Report) -> Ending:
        self._check_files()
        found = assess_project(self._project, self._target, report, threads=1)
        return Ending(found.files, {"routes": found.routes}, found.problems)

    def _check_files(self) -> None:
        """A project names further files, which are held to the same rules as the task's."""
        project, folder = read_project(self._project), self._project.parent
        for path in project.files(folder):
            self._roots.whole(path)
        for tunnel in project.tunnels:
            if (path := located(tunnel.file, folder)).suffix.lower() not in _READ_WITHOUT_GDAL:
                check_vector_file(path)
        if not read_city_model(path := located(project.buildings.file, folder)):
            check_vector_file(path)


def _only_project(source: Path) -> Path:
    projects = sorted(source.glob("[!.]*.toml")) if source.is_dir() else [source]
    if len(projects) != 1:
        raise InputError(
            f"{source} holds {len(projects)} .toml files. Name one in the option 'project'."
        )
    return projects[0]
