"""Harmless quirks in a JPEG's header, of which libjpeg warns as it does of damage."""

import re

_MARKER = re.compile(rb"\xff[\xc0-\xfe]")
_SEQUENTIAL_FRAMES = (b"\xff\xc0", b"\xff\xc1")
_SCAN = b"\xff\xda"
_ALL_COEFFICIENTS = b"\x00\x3f\x00"


def without_quirks(content: bytes) -> bytes:
    """Without padding between segments, and with the scan's range that some cameras leave blank."""
    segments, end = [content[:2]], 2
    while marker := _MARKER.search(content, end):
        end = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        segment = content[marker.start() : end]
        if marker[0] == _SCAN:
            if any(each.startswith(_SEQUENTIAL_FRAMES) for each in segments):
                segment = segment[: -len(_ALL_COEFFICIENTS)] + _ALL_COEFFICIENTS
            return b"".join([*segments, segment, content[end:]])
        segments.append(segment)
    return content
