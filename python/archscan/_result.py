"""What a check found. docs/json.md describes the document behind it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict

    _Object = Dict[str, Any]
else:
    _Object = dict


class Finding(_Object):
    """One block of the report. It is also the dict that the JSON report has for that block."""

    @property
    def status(self) -> str:
        return str(self["status"])

    @property
    def reason(self) -> str:
        """A fixed word, such as "no-image", or ""."""
        return str(self.get("reason", ""))

    @property
    def package(self) -> str:
        return str(self["package"])

    @property
    def version(self) -> str:
        return str(self.get("version", ""))

    @property
    def files(self) -> list[str]:
        return list(self.get("files", []))

    @property
    def summary(self) -> str:
        return str(self["summary"])

    @property
    def gates(self) -> bool:
        """Whether this finding makes the check fail."""
        return bool(self["gates"])

    def __str__(self) -> str:
        word = ("WAIVED " if self.get("waived") else "") + self.get("label", self.status.upper())
        lines = [f"{word}  {self.summary}"] + [f"  {line['label']:<9} {line['text']}" for line in self["details"]]
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return f"<archscan.Finding {self.status}: {printable(self.summary)}>"


class Result:
    """The answer of a check. It is true if the check passed, and a notebook shows it as a table."""

    def __init__(self, document: dict[str, Any], exit_code: int) -> None:
        self.document = document
        """The whole JSON report."""
        self.exit_code = exit_code
        """That of the command: 0 passed, 1 failed, 2 no answer."""
        self.ok = exit_code == 0
        self.status: str = document["status"]
        """The worst status of all: native, jit, partial, unknown or fail."""
        self.summary: str = document["summary"]
        """The answer in a sentence."""
        self.findings = [Finding(finding) for finding in document["findings"]]
        self.problems = [
            ": ".join(filter(None, (problem["path"], problem["message"]))) for problem in document["problems"]
        ]
        """What could not be read or assessed."""

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        errors = [printable(f"ERROR  {problem}") for problem in self.problems]
        return "\n\n".join([printable(self.summary), *map(str, self.findings), *errors])

    def __repr__(self) -> str:
        return f"<archscan.Result {self.status}: {printable(self.summary)}>"

    def _repr_html_(self) -> str:
        from archscan._notebook import render

        return render(self)


def printable(text: str) -> str:
    """Escapes what a terminal would act on, since names come from packages."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
