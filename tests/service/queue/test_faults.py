"""Nothing is lost, on a real RabbitMQ."""

import json
import re
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from benchmarks.queue_rig import PATIENCE_S, Receiver, wait_for
from muntin.service.queue.steps import MAX_ATTEMPTS
from tests.service.queue.stunts import runs_in, stunt

pytestmark = pytest.mark.broker
EVENTS = ["dequeued", "started", "polygons_formed", "done"]


def running(rig, task_id, count=1):
    wait_for(lambda: len(runs_in(rig.root / task_id)) >= count)


def release(rig, task_id):
    (rig.root / task_id / "gate").touch()
    return rig.receiver.ending_of(task_id)["event"]


def status(rig, path):
    """Of the first worker."""
    port = wait_for(lambda: re.search(r"on port (\d+)", rig.log.read_text()))[1]
    with closing(HTTPConnection("127.0.0.1", int(port), timeout=PATIENCE_S)) as connection:
        connection.request("GET", path)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def test_a_killed_workers_task_goes_to_another(rig):
    first = rig.start_worker()
    rig.publish(stunt("a", waits=True))
    running(rig, "a")
    rig.kill(first)
    rig.start_worker()
    running(rig, "a", 2)
    assert release(rig, "a") == "done"
    assert list(rig.receiver.about("a")) == EVENTS


def test_a_task_delivered_twice_runs_once(rig):
    rig.start_worker("--processes=2", "--status-port=0")
    rig.publish(*[stunt("a", waits=True)] * 2)
    wait_for(lambda: 'muntin_retries_total{cause="busy"}' in status(rig, "/metrics")[1])
    assert release(rig, "a") == "done"
    rig.publish(stunt("a", waits=True), stunt("a", failures=1))
    assert "Another task has the id 'a'" in wait_for(rig.dead_letters)[0]["reason"]
    wait_for(lambda: "failed" in rig.receiver.about("a"))
    endings = [each for each in rig.receiver.events if each["event"] == "done"]
    assert len(endings) >= 2
    assert all(each == endings[0] for each in endings)
    assert len(runs_in(rig.root / "a")) == 1


def test_parts_are_shared_by_all_workers(rig):
    rig.start_worker()
    rig.start_worker()
    rig.publish(stunt("a", parts=5, waits=True))
    running(rig, "a", 2)
    assert release(rig, "a") == "done"
    runs = runs_in(rig.root / "a")
    assert (len(runs), len(set(runs))) == (5, 2)


def test_a_task_outlasts_the_heartbeat(rig):
    rig.start_worker("--heartbeat-s=2")
    rig.publish(stunt("a", waits=True))
    running(rig, "a")
    time.sleep(10)  # The length of the job, not a wait for anything.
    assert release(rig, "a") == "done"
    assert len(runs_in(rig.root / "a")) == 1


def test_bad_tasks_end_as_dead_letters_with_their_reason(rig):
    rig.start_worker("--retry-s=0.01")
    with closing(Receiver()) as elsewhere:
        bad = {
            "Unterminated string": b'{"id": "cut',
            "can't decode": b'{"id": "\xff"}',
            "Expecting value": b"",
            "broken Unicode": stunt("half", name="\ud800"),
            "valid dictionary": [1, 2],
            "larger than 64 kB": stunt("large", filler="x" * 70_000),
            "target: Field required": {"id": 7, "type": "risk", "source": "."},
            "Did you mean 'facades'": stunt("typo") | {"type": "facade"},
            "callback: unknown key": stunt("elsewhere") | {"callback": elsewhere.url},
            "../up lies outside": stunt("up") | {"target": "../up"},
            "4 attempts: unexpected OSError('the share is away')": stunt("fails", failures=99),
            "4 attempts: the worker's process died": stunt("dies", dies=True),
        }
        rig.publish(*bad.values(), stunt("recovers", failures=2))
        wait_for(lambda: len({each["reason"] for each in rig.dead_letters()}) == len(bad))
        assert not elsewhere.posts
    reasons = "\n".join(each["reason"] for each in rig.dead_letters())
    assert [words for words in bad if words not in reasons] == []
    endings = [rig.receiver.ending_of(id_)["event"] for id_ in ("7", "fails", "dies", "recovers")]
    assert endings == ["failed", "failed", "failed", "done"]
    assert len(runs_in(rig.root / "fails")) == len(runs_in(rig.root / "dies")) == MAX_ATTEMPTS


def test_events_wait_for_a_dead_receiver_and_go_nowhere_else(rig):
    receiver = rig.receiver
    with closing(Receiver()) as elsewhere:
        receiver.answer, receiver.location = lambda _: None, elsewhere.url
        first = rig.start_worker()
        rig.publish(stunt("a"))
        wait_for(lambda: "Task 'a' done" in rig.log.read_text() and receiver.posts)
        rig.kill(first)
        answers = iter([307, 503])
        receiver.answer = lambda event: 422 if event["id"] == "b" else next(answers, 200)
        rig.start_worker("--receiver-token=secret")
        receiver.ending_of("a")
        assert not elsewhere.posts
    assert list(receiver.about("a")) == EVENTS
    assert receiver.posts[-1]["Authorization"] == "Bearer secret"
    rig.publish(stunt("b"))
    assert wait_for(rig.dead_letters)[0]["event"]["id"] == "b"


def test_a_crash_of_the_broker_and_its_ack_timeout_lose_nothing(rig):
    rig.start_worker("--status-port=0")
    rig.publish(stunt("running", waits=True), stunt("queued"))
    running(rig, "running")
    assert status(rig, "/health")[0] == 200
    rig.broker.kill()
    try:
        wait_for(lambda: not any(json.loads(status(rig, "/health")[1]).values()))
        assert status(rig, "/health")[0] == 503
        (rig.root / "running" / "gate").touch()
    finally:
        rig.broker.start(ack_timeout_s=2)
    assert [rig.receiver.ending_of(each)["event"] for each in ("running", "queued")] == ["done"] * 2

    rig.publish(stunt("long", waits=True))
    running(rig, "long")
    log = rig.broker.folder / "broker.log"
    timeouts = log.read_text().count("timed out waiting")
    wait_for(lambda: log.read_text().count("timed out waiting") >= timeouts + 2)
    assert release(rig, "long") == "done"
    assert [len(runs_in(rig.root / each)) for each in ("running", "queued", "long")] == [1, 1, 1]
    # After a fault an event may be published again, under the same id.
    endings = [each for each in rig.receiver.events if each["event"] == "done"]
    assert len({each["event_id"] for each in endings}) == 3
    counted = re.compile(r'muntin_events_total{event="done"} (\d+)')
    wait_for(lambda: int(counted.findall(status(rig, "/metrics")[1])[0]) >= 3)
    assert not rig.dead_letters()
    rig.broker.kill()
    rig.broker.start()
