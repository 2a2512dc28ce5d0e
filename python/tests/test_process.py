"""The command as a process: terminals, signals and disks that fail."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from support import TESTDATA, build, run

import cocopack

OLD = TESTDATA / "shapes.json"


@pytest.fixture
def output(tmp_path):
    """An old pack with a reader. Both must come through the test whole, and alone."""
    path = build(OLD, tmp_path / "out.cpk")
    data, reader = path.read_bytes(), cocopack.open(path)
    yield path
    assert reader[0].boxes.tolist()[0] == [10.5, 20.25, 30, 40]
    assert (path.read_bytes(), os.listdir(tmp_path)) == (data, ["out.cpk"])


def start(source, output):
    """Start a build that takes a while, and wait until it has a temporary file."""
    before, env = set(os.listdir(output.parent)), {**os.environ, "_COCOPACK_PIECE_BYTES": "8"}
    process = subprocess.Popen(
        ["cocopack", "build", source, "-o", output],
        stdin=subprocess.PIPE,
        env=env,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    )
    while process.poll() is None and set(os.listdir(output.parent)) <= before:
        time.sleep(0.001)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("waiting_on_a_pipe", [False, True])
def test_signals_leave_no_files(number, waiting_on_a_pipe, large, output):
    with start("-" if waiting_on_a_pipe else large, output) as process:
        process.send_signal(number)
        assert process.wait(timeout=60) == 128 + number


def test_the_files_of_killed_builds_do_not_pile_up(output):
    for _ in range(3):
        with start("-", output) as process:
            time.sleep(0.05)  # for its scratch files to be unlinked
            process.kill()
        assert 2 <= len(os.listdir(output.parent)) <= 3
    build(OLD, output)


def test_a_kill_at_any_moment_leaves_the_old_pack_or_the_new(large, tmp_path):
    old = build(OLD, tmp_path / "out.cpk").read_bytes()
    started = time.perf_counter()
    new = build(large, tmp_path / "new.cpk").read_bytes()
    duration = time.perf_counter() - started
    for step in range(30):
        with subprocess.Popen(["cocopack", "build", "-q", large, "-o", tmp_path / "out.cpk"]) as p:
            time.sleep(duration * step / 25)
            p.kill()
        assert (tmp_path / "out.cpk").read_bytes() in (old, new)


def test_a_full_disk(large, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    # The small source's tape fits, and its pack does not.
    for path, what in ((large, f"scratch data in {output.parent}"), (OLD, output)):
        done = run("build", path, "-o", output, preexec_fn=limit, text=True)
        assert (done.returncode, done.stderr) == (
            1,
            f"cocopack: cannot write {what}: file too large\n",
        )


def test_a_disk_that_fills_once_the_source_is_read(output, tmp_path_factory):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    # Each row's place takes 8 bytes, and the last of those are written after the parse.
    source = tmp_path_factory.mktemp("rows") / "rows.json"
    source.write_text('{"rows": [' + ",".join("0" * 40_000) + "]}")
    done = run("build", source, "-o", output, preexec_fn=limit, text=True)
    expected = f"cocopack: cannot write scratch data in {output.parent}: file too large\n"
    assert (done.returncode, done.stderr) == (1, expected)


def test_an_unwritable_directory(tmp_path):
    def drop_privileges():
        if os.geteuid() == 0:  # root may write anywhere
            os.setuid(65534)

    # That user may not be able to reach the checkout, or this directory by its full path.
    os.chmod(shutil.copy(shutil.which("cocopack"), tmp_path), 0o755)
    old = build(OLD, tmp_path / "out.cpk").read_bytes()
    options = {"executable": "./cocopack", "cwd": tmp_path, "preexec_fn": drop_privileges}
    tmp_path.chmod(0o555)
    try:
        done = run("build", "-", "-o", "out.cpk", input=b"[]", **options)
    finally:
        tmp_path.chmod(0o755)
    assert done.stderr == b"cocopack: cannot write out.cpk: permission denied\n"
    assert (done.returncode, (tmp_path / "out.cpk").read_bytes()) == (1, old)


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_gets_a_bar(quiet, large, tmp_path):
    ours, theirs = os.openpty()
    command = ["cocopack", "build", large, "-o", tmp_path / "a.cpk", *["--quiet"] * quiet]
    with subprocess.Popen(command, stderr=theirs) as process, open(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports the end
            while text := terminal.read(4096):
                shown += text
    assert process.returncode == 0
    assert (b"\rbuilding" in shown, b"coco pack" in shown) == (not quiet, not quiet)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_export_appends_to_a_redirected_output(name, tmp_path):
    (tmp_path / "log").write_text("kept\n")
    with open(tmp_path / "log", "a") as log:
        command = ["cocopack", "export", TESTDATA / "shapes.v1.cpk", "-o", name]
        subprocess.run(command, stdout=log, check=True)
    assert (tmp_path / "log").read_text().startswith('kept\n{"info":')
