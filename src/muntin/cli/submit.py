"""``muntin submit``."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from muntin.cli.queues import LOCAL_BROKER, Broker, ServiceName
from muntin.cli.shared import progress, say
from muntin.errors import UsageError


def submit(
    kind: Annotated[
        str | None,
        typer.Argument(metavar="[TYPE]", help="facades, regularize, footprints or risk."),
    ] = None,
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", show_default=False)] = None,
    target: Annotated[
        str | None, typer.Option("--output", "-o", metavar="DIR", help="Folder for the results.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A task option. Repeatable.")
    ] = None,
    task_id: Annotated[
        str | None, typer.Option("--id", help="An id is run only once.  [default: a new one]")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Tasks as a JSON list, or one on each line.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Follow the tasks to their ends.")] = False,
    timeout_s: Annotated[float | None, typer.Option(min=0, help="Stop waiting after this.")] = None,
    broker: Broker = LOCAL_BROKER,
    name: ServiceName = "muntin",
) -> None:
    """Send tasks to the workers. Paths are the workers': relative ones start at their first root.

    Prints each task's id, or with --wait its last event as a line of JSON.

    \b
    muntin submit facades photos -o out --option export=dxf --wait
    muntin submit footprints /srv/gis/scene -o /srv/gis/found --option register=known.gpkg
    muntin submit --batch tasks.json --wait
    """
    from muntin.service.queue.new_tasks import new_task, read_batch
    from muntin.service.queue.submitting import endings, new_listener, send
    from muntin.service.queue.wiring import Wiring

    if batch and not any((kind, source, target, option, task_id)):
        tasks = read_batch(batch)
    elif kind and source and target and not batch:
        content = {"type": kind, "source": source, "target": target, "options": _options(option)}
        tasks = [new_task(content | ({"id": task_id} if task_id else {}))]
    else:
        raise UsageError("Give either TYPE SOURCE -o DIR, or --batch FILE.")
    wiring = Wiring(broker, name)
    listener = new_listener(wiring) if wait or timeout_s is not None else None
    if not send(wiring, tasks, listener):
        say("No worker is running. The tasks wait in the queue until one starts.")
    if listener is None:
        print(*(task.id for task in tasks), sep="\n")
        return

    with progress() as report:
        ended = list(endings(wiring, tasks, listener, report, timeout_s))
    troubles = _tell(ended)
    if left := {task.id for task in tasks} - {event["id"] for event in ended}:
        say(f"Stopped waiting. These tasks go on: {', '.join(sorted(left))}")
    raise typer.Exit(1 if troubles or left else 0)


def _options(pairs: list[str] | None) -> dict[str, str]:
    """Values stay text, which the workers convert."""
    options = {}
    for pair in pairs or ():
        name, is_pair, value = pair.partition("=")
        if not is_pair:
            raise UsageError(f"An option is NAME=VALUE, not '{pair}'.")
        options[name.lstrip("-").replace("-", "_")] = value
    return options


def _tell(events: list[dict[str, Any]]) -> int:
    troubles = 0
    for event in events:
        print(json.dumps(event))
        for trouble in event["problems"] if event["event"] == "done" else [event["reason"]]:
            say(f"Error in task {event['id']}: {trouble}")
            troubles += 1
    return troubles
