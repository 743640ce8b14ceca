"""`python -m archscan` is the archscan command, with this interpreter as its default input."""

from __future__ import annotations

import os
import sys

from archscan import Error, _program


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version"):
        arguments = ["check", *arguments]
    try:
        command = [_program.locate(), *arguments]
    except Error as error:
        print(f"archscan: {error}", file=sys.stderr)
        return 2
    if sys.platform == "win32":  # there, exec does not pass on the exit code
        import subprocess

        return subprocess.call(command, env=_program.environment())
    os.execve(command[0], command, _program.environment())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
