"""A task's steps without a broker: what a message can reach, and any order of delivery."""

import shutil
from pathlib import Path

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from muntin.errors import InputError, UsageError
from muntin.facade import segmenter
from muntin.io.results import read_result
from muntin.service.queue.ledger import BusyError
from muntin.service.queue.messages import task_from
from muntin.service.queue.new_tasks import read_batch
from muntin.service.queue.posting import Receiver
from muntin.service.queue.roots import Roots
from muntin.service.queue.steps import Course
from muntin.service.queue.wiring import Wiring
from muntin.service.queue.work import TYPES
from tests.service.painted import house, write_village
from tests.service.queue.stunts import runs_in, stunt
from tests.tunnel.district.projects import write_project


class Recorder:
    """Stands where the broker does."""

    def __init__(self, content, root):
        self.steps, self.events, self.task = [], [], task_from(content)
        self.roots = Roots([root], root / ".state")
        self.course().accept()

    def course(self):
        return Course(self.task, self.roots, self)

    def step(self, task, step):
        self.steps.append(step)

    def event(self, event):
        self.events.append(event)

    def dead_letter(self, reason, **what):
        self.reason = reason

    def to_the_end(self):
        while self.steps:
            self.course().take(self.steps.pop())
        return self.events[-1]


@given(st.integers(0, 4), st.lists(st.tuples(st.integers(0, 9), st.booleans()), max_size=12))
def test_any_order_and_any_repeats_run_each_part_once(tmp_path_factory, parts, deliveries):
    root = tmp_path_factory.mktemp("root")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(TYPES, "stunt", "tests.service.queue.stunts.Stunt")
        broker = Recorder(stunt("a", parts=parts), root)
        for choice, comes_again in deliveries:
            if broker.steps:
                step = broker.steps.pop(choice % len(broker.steps))
                broker.course().take(step)
                broker.steps += [step] * comes_again
        broker.to_the_end()
    told = [each["event"] for each in broker.events if each["event"] != "progress"]
    assert told == ["dequeued", "started", "polygons_formed", "done"]
    assert len(runs_in(root / "a")) == parts


def test_tasks_with_one_target_take_turns(tmp_path, monkeypatch):
    monkeypatch.setitem(TYPES, "stunt", "tests.service.queue.stunts.Stunt")
    first = Recorder(stunt("a", parts=2), tmp_path)
    second = Recorder(stunt("b") | {"target": "./a/"}, tmp_path)
    first.course().take(first.steps.pop())
    with pytest.raises(BusyError):
        second.course().take(second.steps[0])
    assert [each.to_the_end()["event"] for each in (first, second)] == ["done", "done"]


@pytest.fixture
def root(tmp_path, models):
    """Beside it lies ``outside``, with all that a task could want."""
    root, outside = tmp_path / "root", tmp_path / "outside"
    for folder in (root, outside):
        shutil.copytree(models, folder)
        for name in ("in", "linked"):
            (folder / name).mkdir()
        (folder / "in" / "house.png").write_bytes(house())
        write_village(folder)
    (root / "link").symlink_to(outside)
    (root / "linked" / "a.png").symlink_to(outside / "in" / "house.png")
    (root / "in" / "own").mkdir()
    (root / "in" / "own" / "further").symlink_to(root / "in")
    (root / "indirect").mkdir()
    (root / "indirect" / "sub").symlink_to(root / "linked")
    return root


@pytest.mark.parametrize(
    ("kind", "changes", "options"),
    [
        ("facades", {"source": "../outside/in"}, {}),
        ("facades", {"source": "link/in"}, {}),
        ("facades", {"source": "linked"}, {}),
        ("facades", {"target": "link/new"}, {}),
        ("facades", {"target": "linked"}, {}),
        ("facades", {"target": "indirect"}, {}),
        ("facades", {"target": "../root-2"}, {}),
        ("facades", {"target": ".state"}, {}),
        ("facades", {}, {"model": "../outside/facade.muntin"}),
        ("facades", {}, {"table": "link/sizes.csv"}),
        ("regularize", {}, {"classes": "../outside/classes.toml"}),
        ("regularize", {}, {"classes": "link/classes.JSON"}),
        ("footprints", {}, {"register": "link/known.gpkg"}),
        ("footprints", {}, {"area": "../outside/known.gpkg"}),
        ("risk", {}, {"project": "../../outside/project.toml"}),
    ],
)
def test_a_task_cannot_name_a_path_outside_the_roots(root, kind, changes, options):
    before = sorted((root.parent / "outside").rglob("*"))
    task = {"id": "a", "type": kind, "source": "in", "target": "out", "options": options}
    assert "lies outside" in Recorder(task | changes, root).to_the_end()["reason"]
    assert sorted((root.parent / "outside").rglob("*")) == before


def test_nor_can_its_files(root):
    layer = '<OGRVRTLayer name="buildings"><SrcDataSource>{}</SrcDataSource></OGRVRTLayer>'
    pointer = f"<OGRVRTDataSource>{layer.format(root / 'link/known.gpkg')}</OGRVRTDataSource>"
    (root / "pointer.geojson").write_text(pointer)
    for file, words in (
        ("link/known.gpkg", "lies outside"),
        ("pointer.geojson", "pointer.geojson"),
    ):
        write_project(root, [shapely.box(2, 0, 22, 10)], buildings={"file": file})
        task = {"id": file, "type": "risk", "source": ".", "target": "out"}
        assert words in Recorder(task | {"source": "project.toml"}, root).to_the_end()["reason"]
    task |= {"id": "b", "type": "footprints", "options": {"register": "pointer.geojson"}}
    assert "refers to other" in Recorder(task | {"source": "in"}, root).to_the_end()["reason"]


def test_classes_come_only_from_a_file_in_the_roots(root, monkeypatch):
    monkeypatch.chdir(root.parent / "outside")
    Path("classes.toml").write_text('1 = "secret"')
    (root / "classes.toml").write_text('0 = "wall"\n9 = "window"')
    mask = Image.new("L", (40, 40))
    mask.paste(9, (10, 10, 30, 30))
    mask.save(root / "mask.png")

    def ending(classes):
        task = {"id": classes, "type": "regularize", "source": "mask.png", "target": "out"}
        return Recorder(task | {"options": {"classes": classes}}, root).to_the_end()

    for classes in ("0=wall,classes.toml", "classes.toml ;", f"0=wall, {Path.cwd()}/classes.toml"):
        assert "there is no file" in ending(classes)["reason"]
    assert ending("classes.toml")["event"] == "done"
    assert read_result(root / "out" / "mask.json").main.window_to_wall_ratio == 0.25


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"options": {"model": "fsat"}}, "mean 'fast'"), ({"target": "known.gpkg/a"}, "a file is")],
)
def test_a_slip_fails_at_once_and_is_not_tried_again(root, changes, words):
    task = {"id": "a", "type": "facades", "source": "in", "target": "out"}
    assert words in Recorder(task | changes, root).to_the_end()["reason"]


def test_one_width_for_many_photos_is_refused_before_anything_is_written(root):
    for name in "abc":
        (root / "in" / f"{name}.png").write_bytes(house())
    options = {"model": "facade.muntin", "width_m": 9}
    task = {"id": "a", "type": "facades", "source": "in", "target": "out", "options": options}
    assert "cannot hold for 4 photos" in Recorder(task, root).to_the_end()["reason"]
    assert not (root / "out").exists()


def test_the_done_event_has_the_commands_notes(root):
    (root / "in" / "other.png").write_bytes(house())
    (root / "sizes.csv").write_text("file,building_id\nhouse.png,A\n")
    options = {"model": "facade.muntin", "table": "sizes.csv"}
    task = {"id": "a", "type": "facades", "source": "in", "target": "out", "options": options}
    assert Recorder(task, root).to_the_end()["notes"] == ["The table has no row for other.png."]


@pytest.mark.parametrize(("renewed", "outdated"), [("", "schedule,floors"), ("floors", "schedule")])
def test_a_split_task_names_the_exports_that_it_outdates(root, renewed, outdated):
    (root / "in" / "other.png").write_bytes(house())

    def run(id_, **options):
        task = {"id": id_, "type": "facades", "source": "in", "target": "out"}
        broker = Recorder(task | {"options": {"model": "facade.muntin", **options}}, root)
        notes = broker.to_the_end()["notes"]
        assert broker.events[1]["parts"] == 2
        return notes

    assert run("a", export="schedule,floors") == []
    (note,) = run("b", building_id="A", export=renewed)
    assert note.endswith(f"--export {outdated}.")


def test_a_table_of_buildings_that_a_rerun_outdates_is_named(root):
    task = {"type": "facades", "source": "in", "target": "out"}
    options = {"model": "facade.muntin"}
    Recorder(task | {"id": "a", "options": options | {"building_id": "A"}}, root).to_the_end()
    (note,) = Recorder(task | {"id": "b", "options": options}, root).to_the_end()["notes"]
    assert "buildings.csv is an earlier run's" in note


def test_a_model_is_loaded_once_for_all_tasks(root, monkeypatch):
    loaded, read_model = [], segmenter.read_model
    monkeypatch.setattr(segmenter, "read_model", lambda p: loaded.append(p) or read_model(p))
    for name in "ab":
        task = {"id": name, "type": "facades", "source": "in", "target": name}
        task["options"] = {"model": "facade.muntin"}
        assert Recorder(task, root).to_the_end()["event"] == "done"
    assert len(loaded) == 1


@pytest.mark.parametrize("layout", ["[{0}, {0}]", "{0}\r\n\r\n{0}\r\n", "\ufeff {0}{0}"])
def test_a_batch_is_a_list_or_lines(tmp_path, layout):
    task = '{"type": "Risk",\n "source": "a", "target": "b"}'
    (tmp_path / "tasks").write_text(layout.format(task), encoding="utf-8")
    first, second = read_batch(tmp_path / "tasks")
    assert (first.type, second.target, first.id != second.id) == ("risk", "b", True)


def test_a_wrong_task_in_a_batch_is_named(tmp_path):
    (tmp_path / "tasks").write_text('[{"type": "risk", "source": "a", "target": "b"}, {}]')
    with pytest.raises(InputError, match="task 2: type: Field required"):
        read_batch(tmp_path / "tasks")


@pytest.mark.parametrize("kind", [Receiver, Wiring])
@pytest.mark.parametrize("address", ["127.0.0.1:80", "file:///events", "http://[", "amqp://a:b"])
def test_an_address_that_cannot_work_is_refused_at_the_start(kind, address):
    with pytest.raises(UsageError, match="address is"):
        kind(address)
