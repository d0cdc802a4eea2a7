"""Every refusal is ``{"detail": "a sentence"}``, with a fitting status."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from muntin.errors import InputError, MuntinError
from muntin.service.web.wording import explained


class UnknownIdError(InputError):
    """The work folder has no photo or scene of that id."""


def refusal(status: int, reason: str) -> JSONResponse:
    """The answer that gives a reason. A lone surrogate from a request could not be sent back."""
    return JSONResponse({"detail": reason.encode(errors="replace").decode()}, status)


def explain_errors(app: FastAPI, folder: Path) -> None:
    """Answer errors with refusals that do not name the work ``folder``."""

    @app.exception_handler(MuntinError)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: MuntinError | OSError) -> JSONResponse:
        status = 404 if isinstance(error, UnknownIdError) else 400
        return refusal(500 if isinstance(error, OSError) else status, explained(error, folder))

    @app.exception_handler(ClientDisconnect)
    def forget_upload(request: Request, error: ClientDisconnect) -> JSONResponse:
        return refusal(400, "The upload was broken off.")

    @app.exception_handler(RequestValidationError)
    def refuse_fields(request: Request, error: RequestValidationError) -> JSONResponse:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return refusal(422, "; ".join(problems)[:500])
