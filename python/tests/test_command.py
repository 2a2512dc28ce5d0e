"""The command's help, version and completion."""

import re
import subprocess

import pytest
from support import ROOT, run

import cocopack

COMMANDS = ["build", "verify", "export", "info", "show", "mem", "cache", "completion"]


def test_the_versions_agree():
    expected = f"cocopack {cocopack.__version__} (pack format {cocopack._file.VERSION})\n"
    assert run("--version", text=True).stdout == expected


def complete(*words):
    script = 'source <(cocopack completion bash); COMP_WORDS=(cocopack "$@"); COMP_CWORD=$#; '
    script += '_cocopack; echo "${COMPREPLY[@]}"'
    return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()


def test_completion():
    assert complete("") == [*COMMANDS, "help", "--help", "--version"]
    assert (complete("ver"), complete("build", "a.json", "--ca")) == (["verify"], ["--cache"])
    assert complete("build", "a.js") == []  # which leaves it to the shell's file names


@pytest.mark.parametrize("command", COMMANDS)
def test_each_has_an_example_and_documented_flags(command):
    text, manual = run(command, "--help", text=True).stdout, (ROOT / "docs/commands.md").read_text()
    assert re.search(f"Example: .*cocopack {command}", text)
    flags = set(complete(command, "-"))
    assert flags == set(re.findall(r"^   (--[a-z-]+)", text, re.MULTILINE))
    assert [flag for flag in flags - {"--help"} if flag not in manual] == []
