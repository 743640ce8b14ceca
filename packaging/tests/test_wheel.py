from __future__ import annotations

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

from installed import VERSION, assert_credits_libraries, assert_has_manual, assert_module_works, assert_works, only, run


def test_wheel_installs_and_uninstalls(release: Path, venv: Path) -> None:
    run(venv / "bin/pip", "install", "--no-index", only(release, "*linux*.whl"))
    program = venv / "bin/archscan"
    assert_works(program)
    assert_module_works(venv / "bin/python")
    assert_has_manual(venv)
    assert_credits_libraries(program, only(venv, "lib/*/site-packages/archscan-*.dist-info/licenses"))
    run(venv / "bin/pip", "uninstall", "--yes", "archscan")
    assert not program.exists()


def test_linux_tag_is_true(release: Path, tmp_path: Path) -> None:
    wheel = only(release, "*linux*.whl")
    with zipfile.ZipFile(wheel) as archive:
        program = archive.extract(f"archscan-{VERSION}.data/scripts/archscan", tmp_path)
    headers = run("readelf", "--program-headers", program, env={"LC_ALL": "C"})
    assert "LOAD" in headers
    assert "INTERP" not in headers and "DYNAMIC" not in headers, "it claims both glibc and musl, so may need neither"


def test_macos_tag_is_what_the_program_asks_for(release: Path) -> None:
    wheel = only(release, "*macosx*.whl")
    major = int(wheel.name.split("_")[1])
    with zipfile.ZipFile(wheel) as archive:
        header = archive.read(f"archscan-{VERSION}.data/scripts/archscan")[:4096]
    build_version = b"".join(word.to_bytes(4, "little") for word in (0x32, 24, 1, major << 16))
    assert build_version in header


def test_sdist_builds_the_same_wheel_whatever_go_settings(release: Path, tmp_path: Path) -> None:
    settings = {"CGO_ENABLED": "1", "GOAMD64": "v3", "GOFLAGS": "-buildmode=pie"}
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-cache-dir",
        "-w",
        tmp_path,
        release / f"archscan-{VERSION}.tar.gz",
        env=settings,
    )

    def contents(wheel: Path) -> dict[str, int]:
        with zipfile.ZipFile(wheel) as archive:
            return {entry.filename: entry.CRC for entry in archive.infolist() if ".data/" in entry.filename}

    assert contents(only(tmp_path, "*.whl")) == contents(only(release, "*linux*.whl"))


def test_install_from_a_git_url(clone: Path, venv: Path) -> None:
    run(venv / "bin/pip", "install", "--no-cache-dir", f"git+{clone.as_uri()}", env={"GOFLAGS": "-buildvcs=true"})
    assert_works(venv / "bin/archscan")
    assert_module_works(venv / "bin/python")
    assert json.loads(only(venv, "lib/*/site-packages/archscan-*/direct_url.json").read_text())["vcs_info"]


def test_build_where_git_fails(clone: Path, tmp_path: Path) -> None:
    source = shutil.copytree(clone, tmp_path / "source")
    (source / ".git/config").write_text("[broken")
    run(sys.executable, "-m", "pip", "wheel", "-w", tmp_path, source, env={"GOFLAGS": "-buildvcs=auto"})
    assert only(tmp_path, "archscan-*.whl")


def test_missing_go_is_explained(clone: Path, venv: Path) -> None:
    without_go = os.pathsep.join(folder for folder in os.get_exec_path() if not Path(folder, "go").exists())
    output = run(venv / "bin/pip", "install", clone, env={"PATH": without_go}, code=1)
    assert "there is no `go` on PATH" in output
    assert "hint: install Go 1." in output
    assert "Traceback" not in output
