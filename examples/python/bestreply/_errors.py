"""What goes wrong, as exceptions."""

from typing import Any


class Error(Exception):
    """A failure. As text it has the place, the line with a caret under the fault, and the remedy."""

    def __init__(
        self,
        detail: str,
        *,
        message: str = "",
        remedy: str = "",
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(detail)
        self.message = message or detail
        self.remedy = remedy
        self.file = file
        self.line = line
        self.column = column


class ScriptError(Error):
    """A mistake in a script or its data."""


class NoAnswer(Error):
    """A well-formed question without an answer, such as no equilibrium, a failed assert or a time-out."""


class EngineError(Error):
    """The bestreply process could not be started, or has ended."""


def from_answer(error: dict[str, Any]) -> Error:
    kind = ScriptError if error["kind"] == "mistake" else NoAnswer
    return kind(
        error["detail"],
        message=error["message"],
        remedy=error["remedy"],
        file=error.get("file"),
        line=error.get("line"),
        column=error.get("column"),
    )
