"""What the tests of verify share."""

import json

from support import run


def findings(path, *flags):
    done = run("verify", path, "--json", *flags)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0 if report["ok"] else 1, b"")
    return {finding["code"]: finding for finding in report["findings"]}


def details(finding):
    return [example["detail"] for example in finding["examples"]]
