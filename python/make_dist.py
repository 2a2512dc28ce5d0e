"""make_dist.py FOLDER writes a wheel and a static command for each platform, and SHA256SUMS."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from hatch_build import PLATFORM_TAGS


def build(platform: str, folder: Path) -> list[Path]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch]
        environment = dict(
            os.environ, COCOPACK_PLATFORM=platform, COCOPACK_READER_ONLY="", COCOPACK_PURE=""
        )
        subprocess.run(command, cwd=Path(__file__).parent, env=environment, check=True)
        (built,) = Path(scratch).iterdir()
        wheel = built.replace(folder / built.name)
    with zipfile.ZipFile(wheel) as archive:
        (script,) = (name for name in archive.namelist() if ".data/scripts/" in name)
        version = wheel.name.split("-")[1]
        suffix = Path(script).suffix
        binary = folder / f"cocopack-{version}-{platform.replace('/', '-')}{suffix}"
        binary.write_bytes(archive.read(script))
    binary.chmod(0o755)
    return [wheel, binary]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = sorted(path for platform in PLATFORM_TAGS for path in build(platform, folder))
    sums = (f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files)
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
