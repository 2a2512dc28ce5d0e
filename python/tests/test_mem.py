"""cocopack mem, on real processes."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import build, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="mem is for Linux")
MIB = 2**20


@contextlib.contextmanager
def job(sort, *arguments):
    command = [sys.executable, Path(__file__).with_name("jobs.py"), sort, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def mem(*arguments):
    return json.loads(run("mem", *arguments, "--json", check=True).stdout)


@pytest.mark.parametrize(
    ("sort", "cause"),
    [
        ("copying", "copy-on-read"),
        ("copying_in_each_epoch", "copy-on-read"),
        ("allocating", "allocation"),
        ("allocating_until_it_ends", "allocation"),
        ("piling_up_workers", "growth"),
        ("batches_and_idle_workers", "flat"),
        ("one_step", "flat"),
    ],
)
def test_diagnoses(sort, cause):
    with job(sort) as process:
        (found,) = mem(process.pid, "--watch", "--interval", "100ms", "--duration", 3)["diagnosis"]
    assert found["cause"] == cause
    assert found.get("pid") == (process.pid if cause == "allocation" else None)


def test_a_job_that_reads_a_pack(large, tmp_path):
    pack = build(large, tmp_path / "no suffix\x1b")
    with job("reading_a_pack", pack) as process:
        run("mem", process.pid, "--watch", "--duration", 2)  # until the workers have read it
        report = mem(process.pid, "--watch", "--duration", 1)
        text = run("mem", process.pid, text=True).stdout
        parent = psutil.Process(process.pid)
        theirs = {p.pid: p.memory_full_info() for p in [parent, *parent.children()]}
    assert [p["pid"] for p in report["processes"]] == list(theirs)
    for ours in report["processes"]:
        expected = theirs[ours["pid"]]
        assert (ours["rss"], ours["pss"]) == pytest.approx(
            (expected.rss, expected.pss), abs=3 * MIB
        )
        assert 0 < ours["anonymous"] <= expected.uss < 30 * MIB < ours["rss"]
    assert report["total_pss"] == sum(p["pss"] for p in report["processes"])
    assert report["diagnosis"][0]["cause"] == "flat"
    (mapped,) = report["packs"]
    assert (mapped["path"], mapped["processes"]) == (str(pack), 3)
    assert pack.stat().st_size / 2 < mapped["resident"] <= mapped["bytes"]
    assert "no suffix\\x1b: " in text


@pytest.mark.parametrize("ending", ["the job", "Ctrl-C"])
def test_a_watch_that_is_cut_short_still_ends_with_a_diagnosis(ending):
    with job("one_step") as process:
        command, pipe = ["cocopack", "mem", str(process.pid), "--watch"], subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as watcher:
            assert "PSS" in watcher.stderr.readline()
            (process if ending == "the job" else watcher).terminate()
            assert "unknown: the job was not seen for long enough" in watcher.communicate()[0]
    assert watcher.returncode == 0


def test_a_missing_process():
    with subprocess.Popen(["true"]) as ended:
        pass
    done = run("mem", ended.pid, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        f"cocopack: process {ended.pid}: there is no such process\n",
    )


def test_denied_access(tmp_path):
    if os.geteuid() != 0 and os.access("/proc/1/mem", os.R_OK):
        pytest.skip("no process is another user's")
    os.chmod(shutil.copy(shutil.which("cocopack"), tmp_path), 0o755)
    tmp_path.chmod(0o755)
    as_nobody = (lambda: os.setuid(65534)) if os.geteuid() == 0 else None
    done = run("mem", 1, executable="./cocopack", cwd=tmp_path, preexec_fn=as_nobody, text=True)
    assert (done.returncode, "permission denied; run this as" in done.stderr) == (1, True)
