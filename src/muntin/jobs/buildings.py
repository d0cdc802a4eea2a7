"""What belongs to a building rather than to a photo: ``buildings.csv`` and its models."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from muntin.errors import InputError
from muntin.export.formats import Format
from muntin.io.atomic import write_atomically
from muntin.io.results import read_result
from muntin.io.tables import has_columns, write_table
from muntin.jobs.places import with_ending
from muntin.jobs.stored import unique_name
from muntin.records.building_ratios import BUILDING_COLUMNS, BuildingRatios
from muntin.records.envelope import envelope_of
from muntin.records.result import Result

TABLE = "buildings.csv"
_DEVICE_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class Buildings:
    """Collects results by ``building_id``. Their files are read again to make the models."""

    def __init__(self, formats: Sequence[Format] = (), depth_m: float | None = None) -> None:
        self._formats = [each for each in formats if each.holds == "building"]
        self._depth_m = depth_m
        self._ratios = BuildingRatios()
        self._paths: dict[str, list[Path]] = defaultdict(list)
        self.files = 0

    def add(self, path: Path | None, result: Result) -> None:
        """Take the result that is stored at ``path``, or an empty one for a photo that failed."""
        self._ratios.add(result)
        if self._formats and path:
            for building_id in {facade.building_id for facade in result.facades or [result.main]}:
                if building_id is not None:
                    self._paths[building_id].append(path)

    def write(self, folder: Path, *, replace: bool = True) -> list[str]:
        """Write ``buildings.csv`` and ``buildings/<id>.*``, if there are any, and return notes."""
        notes = []

        def may_write(target: Path) -> bool:
            if target.exists() and not replace:
                notes.append(f"{target} was kept. To renew it, export the whole folder of results.")
                return False
            self.files += 1
            return True

        table = folder / TABLE
        is_ours = has_columns(table, BUILDING_COLUMNS[:4])
        if not len(self._ratios):
            if is_ours and replace:
                notes.append(f"{table} is an earlier run's: these results have no building id.")
        elif table.exists() and not is_ours:
            notes.append(f"{table} is not Muntin's and was kept. For the ratios, give another -o.")
        elif may_write(table):
            write_table(table, BUILDING_COLUMNS, self._ratios.rows())
        taken: set[str] = set()
        for building_id, paths in sorted(self._paths.items()):
            try:
                envelope = envelope_of(map(read_result, paths), building_id, depth_m=self._depth_m)
            except InputError as error:
                notes.append(f"Building {building_id} has no model: {error}.")
                continue
            stem = folder / "buildings" / unique_name(_file_name(building_id), taken)
            notes.append(f"Building {building_id} ({stem}.*): {'; '.join(envelope.notes)}.")
            for each in self._formats:
                if may_write(target := with_ending(stem, each.suffix)):
                    write_atomically(target, each.of_building(envelope))
        return notes


def _file_name(building_id: str) -> str:
    name = re.sub(r"[^\w-]", "_", building_id)[:50]
    return f"_{name}" if not name or _DEVICE_ON_WINDOWS.fullmatch(name) else name
