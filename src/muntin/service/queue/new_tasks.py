"""Tasks as people write them, checked before they are sent."""

import json
import secrets
from pathlib import Path
from typing import Any

from muntin.errors import InputError
from muntin.io.documents import read_text
from muntin.service.queue.messages import MAX_TASK_BYTES, Task, task_from
from muntin.service.queue.work import check_type


def new_task(content: Any, source: object = "The task") -> Task:
    """A checked task. If it has no id, it gets a new one."""
    named = {"id": secrets.token_hex(8)} | content if isinstance(content, dict) else content
    task = task_from(named, source)
    check_type(task)
    # A worker does not read such a message, so it could not say which task it refused.
    if len(json.dumps(task.model_dump())) > MAX_TASK_BYTES:
        raise InputError(f"{source} is larger than {MAX_TASK_BYTES >> 10} kB.")
    return task


def read_batch(path: Path) -> list[Task]:
    """The tasks in a file that holds a JSON list, or JSON objects one after another."""
    text, found, position = read_text(path).rstrip(), [], 0
    try:
        while position < len(text):
            while text[position].isspace():
                position += 1
            value, position = json.JSONDecoder().raw_decode(text, position)
            found += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    tasks = [new_task(each, f"{path}, task {n}") for n, each in enumerate(found, start=1)]
    if not tasks:
        raise InputError(f"{path} holds no task.")
    if len({task.id for task in tasks}) < len(tasks):
        raise InputError(f"{path} gives two tasks the same id.")
    return tasks
