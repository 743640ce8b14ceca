"""What every installed archscan must do."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "internal/version/VERSION").read_text().strip()


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None, code: int = 0) -> str:
    """Returns standard output, with standard error too if a failure was expected."""
    settings = {**os.environ, **(env or {})}
    done = subprocess.run(command, cwd=cwd or tempfile.gettempdir(), env=settings, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + (done.stderr if code else "")


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def assert_works(program: Path) -> None:
    assert program.read_bytes()[:4] == b"\x7fELF", "the command is the program itself, not a launcher"
    assert run(program, "--version") == f"archscan {VERSION}\n"

    report = json.loads(run(program, "check", ROOT / "testdata/demo", "--gpu", "p100", "--format", "json", code=1))
    assert [p["name"] for p in report["packages"] if p["verdicts"][0]["status"] == "fail"] == ["libcumlprims"]

    with tempfile.TemporaryDirectory() as folder:
        wheel = Path(folder, "kernels-1.0-py3-none-linux_x86_64.whl")
        with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(ROOT / "testdata/fixtures/sm120.so", "kernels/lib.so")
            archive.writestr("kernels-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: kernels\nVersion: 1.0\n")
        assert "sm_120" in run(program, "list", wheel)


def assert_module_works(python: Path) -> None:
    script = "import archscan, sys; print(archscan.check(sys.argv[1], gpu='p100').findings[0].package)"
    assert run(python, "-c", script, ROOT / "testdata/demo") == "libcumlprims\n"


def assert_has_manual(prefix: Path) -> None:
    program = prefix / "bin/archscan"
    assert (prefix / "share/man/man1/archscan.1").read_text() == run(program, "man")
    assert (prefix / "share/bash-completion/completions/archscan").read_text() == run(program, "completion", "bash")


def assert_credits_libraries(program: Path, licences: Path) -> None:
    """Compares the licences with the modules that the program itself records."""
    rows = [line.split() for line in run("go", "version", "-m", program).splitlines()]
    modules = [f"{row[1]} {row[2]}" for row in rows if row[0] == "dep"]
    text = (licences / "THIRD-PARTY-LICENSES.txt").read_text(encoding="utf-8")
    assert modules
    assert [module for module in [*modules, "The Go standard library"] if f"\n{module}: " not in text] == []
    assert "Apache License" in (licences / "LICENSE").read_text()
