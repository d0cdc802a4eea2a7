"""Messages that were written for the command line, as the page should say them."""

import logging
import re
from pathlib import Path

from muntin.errors import MuntinError

_REWORDED = (
    (r"give the facade's --corners(, or --rectify none[\w ]*)?", "drag the facade's four corners"),
    (r"Give two points with --distance, or the facade's --corners", "Measure between two points"),
    (r"Run muntin facade with --width-m or another known length", "Type a known length first"),
    (r"such as --resolution-m ", "such as "),
    (r"--resolution-m", "The pixel size"),
    (r"--corners picks one", "drag the corners to pick one"),
    (r"--corners", "the corners"),
    (r"with (--area|--bands)", r"with muntin footprints \1"),
    (r"The column '", "The download's column '"),
    (r" If not, use --bands\.", ""),
)
_log = logging.getLogger(__name__)


def for_page(message: str) -> str:
    """The message without the names of options."""
    for pattern, replacement in _REWORDED:
        message = re.sub(pattern, replacement, message)
    return message


def explained(error: Exception, folder: Path) -> str:
    """Why something failed, without the path of the ``folder`` that its files are in."""
    if isinstance(error, OSError) and error.strerror:
        return f"The work folder cannot be used: {error.strerror}."
    if not isinstance(error, MuntinError):
        _log.error("Unexpected failure in %s", folder, exc_info=error)
        return f"Unexpected {type(error).__name__}. The server's log has the details."
    return for_page(re.sub(re.escape(str(folder)) + r"\S*[/\\]", "", str(error)))
