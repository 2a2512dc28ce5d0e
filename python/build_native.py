"""Compiles the native decoder. Run as a script, it puts the module beside its source."""

from __future__ import annotations

import argparse
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zlib
from pathlib import Path
from typing import Sequence

PACKAGE = Path(__file__).parent / "cocopack"
SOURCE = PACKAGE / "_format" / "_native.c"
MODULE = "_native.abi3.so"
# By Go's names.
CROSS_TARGETS = {"linux/amd64": "x86_64-linux-gnu.2.17", "linux/arm64": "aarch64-linux-gnu.2.17"}

_HEADERS = Path(sysconfig.get_path("include"))
# Fast arithmetic would multiply by 0.01 where the format divides by 100, and make the whole process
# round tiny numbers to zero. These come after $CFLAGS, and so overrule it.
_EXACT_ARITHMETIC = ("-fno-fast-math", "-fno-unsafe-math-optimizations")
_FLAGS = ("-std=gnu11", "-O3", *_EXACT_ARITHMETIC, "-DNDEBUG", "-shared", "-fPIC", "-fno-plt")


class Unavailable(Exception):
    """This machine cannot compile the module."""


def is_supported() -> bool:
    """Tell whether the module can be built for the running Python, given a compiler."""
    has_stable_abi = sys.implementation.name == "cpython" and "t" not in getattr(
        sys, "abiflags", ""
    )
    return has_stable_abi and os.name == "posix"


def local_compiler() -> list[str]:
    """Return the command that compiles for the running Python."""
    if not is_supported():
        raise Unavailable("it is only for CPython with the GIL, and not for Windows")
    if not (_HEADERS / "Python.h").is_file():
        raise Unavailable("Python's headers were not found (Debian has them in python3-dev)")
    chosen = _words_of("CC")
    candidates = [chosen] if chosen else [["cc"], ["gcc"], ["clang"]]
    for command in candidates:
        if shutil.which(command[0]):
            includes = [f"-I{_HEADERS}", f"-I{sysconfig.get_path('platinclude')}"]
            # Python's own functions are found when the module is loaded.
            linking = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
            return [*command, *includes, *linking, *_words_of("CFLAGS")]
    raise Unavailable(f"no C compiler was found (tried {', '.join(map(shlex.join, candidates))})")


def _words_of(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise Unavailable(f"${variable} cannot be read: {error}") from None


def compile_module(compiler: Sequence[str], output: Path) -> None:
    """Write the module, or raise CalledProcessError after the compiler has said why not."""
    version = runpy.run_path(str(PACKAGE / "_version.py"))["__version__"]
    crc = zlib.crc32(SOURCE.read_bytes())
    stamps = [f'-DPACKAGE_VERSION="{version}"', f'-DSOURCE_CRC="{crc}"']
    # A process that has the old module loaded would crash if that file were written over.
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        fresh = Path(folder, MODULE)
        subprocess.run([*compiler, *_FLAGS, *stamps, SOURCE, "-o", fresh], check=True)
        fresh.replace(output)


def cross_compile(platform: str, output: Path) -> None:
    """Write the module for a 64-bit Linux. It links to no C library, and so runs with any."""
    with tempfile.TemporaryDirectory() as folder:
        headers = shutil.copytree(_HEADERS, Path(folder, "headers"))
        # Debian's pyconfig.h only includes that of the processor, and it has just its own.
        multiarch = sysconfig.get_config_var("MULTIARCH") or ""
        configuration = _HEADERS.parent / multiarch / _HEADERS.name / "pyconfig.h"
        if configuration.is_file():
            shutil.copy(configuration, headers)
        zig = [sys.executable, "-m", "ziglang", "cc", "-target", CROSS_TARGETS[platform]]
        flags = [f"-I{headers}", "-s", "-fno-stack-protector", "-Wl,--as-needed"]
        compile_module([*zig, *flags], output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only tell whether it is possible")
    args = parser.parse_args()
    try:
        compiler = local_compiler()
    except Unavailable as reason:
        raise SystemExit(f"the native decoder cannot be compiled: {reason}") from None
    if not args.check:
        compile_module([*compiler, "-Wall", "-Wextra", "-Werror"], SOURCE.with_name(MODULE))


if __name__ == "__main__":
    main()
