"""Shows a result in a notebook. Notebooks strip scripts and style sheets, so it has neither."""

from __future__ import annotations

import html
from typing import Any

from archscan._result import Result, printable

# From the best status to the worst. The tints are translucent, so that they suit light and dark themes.
_TINTS = {
    "native": "46,160,67",
    "jit": "56,139,253",
    "partial": "210,153,34",
    "unknown": "163,113,247",
    "fail": "248,81,73",
}


def render(result: Result) -> str:
    parts = [f"<p><strong>{_text(result.summary)}</strong></p>", _matrix(result.document)]
    for finding in result.findings:
        heading, _, details = str(finding).partition("\n")
        parts.append(f"<details><summary>{_text(heading)}</summary><pre>{html.escape(details)}</pre></details>")
    parts += [f"<p>Not assessed: {_text(problem)}</p>" for problem in result.problems]
    # The classes keep MathJax from reading a dollar sign in a name.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(text: str) -> str:
    return html.escape(printable(text))


def _matrix(document: dict[str, Any]) -> str:
    if not document["targets"] or not document["packages"]:
        return ""
    has_several_sources = len({package.get("source") for package in document["packages"]}) > 1
    headings = "".join(f'<th scope="col">{_text(target["label"])}</th>' for target in document["targets"])
    rows = []
    for package in sorted(document["packages"], key=_worst, reverse=True):
        name = f"{package['name']} {package['version']}".strip()
        if has_several_sources:
            name += f" in {package.get('source', '')}"
        cells = "".join(map(_cell, package["verdicts"]))
        rows.append(f'<tr><th scope="row" style="text-align:left">{_text(name)}</th>{cells}</tr>')
    return f"<table><thead><tr><th></th>{headings}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _worst(package: dict[str, Any]) -> int:
    return max(list(_TINTS).index(verdict["status"]) for verdict in package["verdicts"])


def _cell(verdict: dict[str, Any]) -> str:
    word = "unused" if verdict.get("reason") == "unused" else verdict["status"]
    return f'<td style="text-align:center;background:rgba({_TINTS[verdict["status"]]},0.3)">{_text(word)}</td>'
