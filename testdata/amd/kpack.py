"""Moves the bundles of libpartial.so into kpack archives, laid out as the source of ROCm's rocm-kpack describes.

It writes libmoved.so, moved_gfx906.kpack and moved_gfx1100.kpack. It needs the msgpack package and binutils.
"""

import struct
import subprocess
import tempfile
from pathlib import Path

import msgpack  # type: ignore[import-untyped]

HERE = Path(__file__).parent
LIBRARY = "lib/libmoved.so"
MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"


def split(data: bytearray) -> dict[str, dict[str, bytes]]:
    """Zeroes each bundle, and returns the code objects by target and key."""
    moved: dict[str, dict[str, bytes]] = {}
    number = 0
    while (start := data.find(MAGIC)) >= 0:
        at, end = start + 32, start
        for _ in range(struct.unpack_from("<Q", data, start + 24)[0]):
            offset, size, length = struct.unpack_from("<QQQ", data, at)
            target = data[at + 24 : at + 24 + length].decode().partition("--")[2]
            at, end = at + 24 + length, max(end, start + offset + size)
            if size:
                moved.setdefault(target, {})[f"{LIBRARY}#{number}"] = bytes(data[start + offset :][:size])
        data[start:end] = bytes(end - start)
        wrapper = data.find(b"FPIH\1\0\0\0")
        data[wrapper : wrapper + 24] = struct.pack("<4sIQQ", b"HIPK", 1, 0, number)
        number += 1
    return moved


def archive(target: str, objects: dict[str, bytes]) -> bytes:
    body, blobs, toc = b"", [], {}
    for ordinal, (key, code) in enumerate(objects.items()):
        blobs.append({"offset": 64 + len(body), "size": len(code)})
        toc[key] = {target: {"type": "hsaco", "ordinal": ordinal, "original_size": len(code)}}
        body += code + bytes(-len(code) % 64)
    index = {
        "format_version": 1,
        "group_name": "moved",
        "gfx_arch_family": target,
        "gfx_arches": [target],
        "toc": toc,
        "compression_scheme": "none",
        "blobs": blobs,
    }
    return struct.pack("<4sIQ48x", b"KPAK", 1, 64 + len(body)) + body + bytes(msgpack.packb(index))


def main() -> None:
    data = bytearray((HERE / "libpartial.so").read_bytes())
    for target, objects in split(data).items():
        (HERE / f"moved_{target}.kpack").write_bytes(archive(target, objects))
    (HERE / "libmoved.so").write_bytes(data)
    with tempfile.NamedTemporaryFile() as ref:
        ref.write(msgpack.packb({"kpack_search_paths": ["../.kpack/moved_@GFXARCH@.kpack"], "kernel_name": LIBRARY}))
        ref.flush()
        subprocess.run(["objcopy", "--add-section", f".rocm_kpack_ref={ref.name}", HERE / "libmoved.so"], check=True)


if __name__ == "__main__":
    main()
