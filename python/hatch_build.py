"""Puts the command and the native decoder into the wheel, and the Go sources into the sdist."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))  # hatchling loads this file by its path
import build_native

GO_FOLDERS = ("cmd", "compile", "internal", "reader", "schema", "verify")
SDIST_GO_ROOT = "go"
# By Go's names, which $COCOPACK_PLATFORM takes. Nothing in a wheel needs a particular libc.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}

WAYS_OUT = """
cocopack: {problem}

Installing from source builds the `cocopack` command. There are three ways on:
  1. Install a built wheel. `pip wheel --no-deps ./python` makes one on any
     machine of this platform that has Go.
  2. Install Go 1.26 or later (https://go.dev/dl, or conda-forge's `go`), and
     run this again.
  3. Install the reader only, which opens packs and needs no Go: set
     COCOPACK_READER_ONLY=1 and run this again.
"""


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.build_dir: str | None = None
        go_root = Path(self.root, SDIST_GO_ROOT)
        if not go_root.is_dir():
            go_root = Path(self.root).parent
        if self.target_name == "sdist":
            for path in go_sources(go_root):
                place = Path(SDIST_GO_ROOT) / path.relative_to(go_root)
                build_data["force_include"][str(path)] = place.as_posix()
            return

        self.build_dir = tempfile.mkdtemp()
        folder = Path(self.build_dir)
        target = os.environ.get("COCOPACK_PLATFORM", "")
        has_command = not is_set("COCOPACK_READER_ONLY")
        if has_command:
            command = build_command(go_root, folder, target)
            build_data["shared_scripts"][str(command)] = command.name

        is_editable = version == "editable"  # then the package is imported from where it lies
        added = build_decoder(build_native.SOURCE.parent if is_editable else folder, target)
        if added and not is_editable:
            build_data["force_include"][str(added)] = f"cocopack/_format/{added.name}"

        has_decoder = added is not None and added.name == build_native.MODULE
        if has_command or has_decoder:
            build_data["pure_python"] = False
            pythons = "cp38-abi3" if has_decoder else "py3-none"  # the command needs no Python
            build_data["tag"] = f"{pythons}-{PLATFORM_TAGS[target] if target else platform_tag()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.build_dir:
            shutil.rmtree(self.build_dir)


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def build_decoder(folder: Path, target: str) -> Path | None:
    """Write the native decoder, or else the reason that the package is to give for its absence."""
    module = folder / build_native.MODULE
    if is_set("COCOPACK_PURE"):
        return None
    if target in build_native.CROSS_TARGETS:
        build_native.cross_compile(target, module)
        return module
    if target or not build_native.is_supported():
        return None
    try:
        build_native.compile_module(build_native.local_compiler(), module)
        return module
    except build_native.Unavailable as error:
        reason = str(error)
    except (subprocess.CalledProcessError, OSError):
        reason = "the C compiler failed (`pip install -v` shows why)"
    print(f"cocopack: going on without the native decoder: {reason}", file=sys.stderr)
    excuse = folder / "_native.txt"
    excuse.write_text(reason, "utf-8")
    return excuse


def go_sources(root: Path) -> list[Path]:
    kinds = ("go", "s", "h", "html", "py")  # the command embeds the last two
    code = [p for f in GO_FOLDERS for kind in kinds for p in (root / f).rglob(f"*.{kind}")]
    needed = [path for path in code if not path.name.endswith("_test.go")]
    return [root / "go.mod", root / "go.sum", root / "schema" / "cocopack.fbs", *needed]


def build_command(go_root: Path, folder: Path, target: str) -> Path:
    go = shutil.which("go")
    if go is None:
        raise SystemExit(WAYS_OUT.format(problem="Go was not found on PATH."))
    system, _, processor = target.partition("/")
    is_windows = system == "windows" if target else os.name == "nt"
    command = folder / ("cocopack.exe" if is_windows else "cocopack")
    flags = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", str(command)]
    # It must fit the wheel's tag, whatever the shell is set to build for.
    environment = dict(os.environ, CGO_ENABLED="0", GOWORK="off", GOOS=system, GOARCH=processor)
    built = subprocess.run([go, "build", *flags, "./cmd/cocopack"], cwd=go_root, env=environment)
    if built.returncode != 0:
        raise SystemExit(WAYS_OUT.format(problem="`go build` failed; its message is above."))
    return command


def platform_tag() -> str:
    if platform.system() == "Darwin":  # Python may be universal2, but the command is not
        return f"macosx_12_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")
