"""sanitized.py ARGUMENT... runs pytest with the native decoder under ASan and UBSan.

It is also the plugin that loads that build of the module. Processes that tests start get the
ordinary one, and no sanitizer, whose memory would upset what is measured of them.

With PYTHONMALLOC=malloc the sanitizer guards Python's small objects too, at several times the cost.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import build_native

NAME = "cocopack._format._native"
MODULE_VARIABLE = "_COCOPACK_SANITIZED"


def library(compiler, name):
    path = subprocess.check_output([*compiler, f"-print-file-name={name}"], text=True).strip()
    return path if os.path.isabs(path) else None


def runtime(compiler):
    """Return the libraries to load before Python's, or None if the compiler has no sanitizer."""
    sanitizer = library(compiler, "libasan.so")
    # The sanitizer looks for C++'s exceptions as it starts, and some packages throw them.
    return sanitizer and " ".join(filter(None, [sanitizer, library(compiler, "libstdc++.so.6")]))


def main(arguments):
    compiler = build_native.local_compiler()
    preload = runtime(compiler)
    if preload is None:
        return "the C compiler has no libasan.so, so nothing can run under AddressSanitizer"
    if arguments == ["--check"]:
        return 0
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, build_native.MODULE)
        flags = ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover"]
        build_native.compile_module([*compiler, *flags], module)
        log = f"log_path={folder}/report"  # pytest would swallow standard error
        variables = {
            MODULE_VARIABLE: str(module),
            "LD_PRELOAD": preload,
            # Python frees little at its exit. test_native.py looks for leaks.
            "ASAN_OPTIONS": f"{log}:detect_leaks=0:malloc_context_size=0:quarantine_size_mb=16",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
        }
        pytest = [sys.executable, "-m", "pytest", "-p", "tests.sanitized", "--decoder=native"]
        done = subprocess.run([*pytest, *arguments], env={**os.environ, **variables})
        reports = [path.read_text() for path in Path(folder).glob("report*")]
    return "\n".join(reports) or done.returncode


def load_sanitized_module():
    assert "cocopack" not in sys.modules
    spec = importlib.util.spec_from_file_location(NAME, os.environ.pop(MODULE_VARIABLE))
    sys.modules[NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[NAME])
    for name in ("LD_PRELOAD", "PYTHONMALLOC", "ASAN_OPTIONS", "UBSAN_OPTIONS"):
        os.environ.pop(name, None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
else:
    load_sanitized_module()
