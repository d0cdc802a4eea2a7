"""Write files so that a reader sees the old content or the new, never a part."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from muntin.errors import OutputError

_DRAFT = ".draft-"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a temporary path with ``target``'s suffix, and move it there on success."""
    draft = target.with_name(f"{_DRAFT}{secrets.token_hex(8)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {target}: {error.strerror or error}") from error


def write_atomically(target: Path, content: bytes | str) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(target) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def remove_drafts(folder: Path) -> None:
    """Delete what a killed run left half-written in and below a folder."""
    for draft in folder.rglob(f"{_DRAFT}{'[0-9a-f]' * 16}*"):
        with suppress(OSError):
            draft.unlink()
