"""Each way to install, in a new environment outside the checkout."""

import io
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest
from sample_data import make_coco, write_coco
from support import ROOT, TESTDATA

pytestmark = pytest.mark.install

READ = "import cocopack, sys; print(cocopack.open(sys.argv[1])[1].boxes.tolist())"
DECODE = "import cocopack, sys; print(cocopack.native, cocopack.open(sys.argv[1])[0].file_name)"
MODULE = "cocopack/_format/_native.abi3.so"


class Environment:
    def __init__(self, folder):
        venv.create(folder / "venv", with_pip=True)
        self.folder, self.bin = folder, folder / "venv" / "bin"
        unwanted = ("PYTHONPATH", "COCOPACK_PURE")
        self.variables = {key: value for key, value in os.environ.items() if key not in unwanted}
        self.variables["PIP_NO_CACHE_DIR"] = "1"  # or pip may reuse a wheel that it built

    def run(self, *command, go=True, check=True, **variables):
        hidden = ["cocopack"] if go else ["cocopack", "go"]
        path = [
            folder
            for folder in os.environ["PATH"].split(os.pathsep)
            if not any(shutil.which(name, path=folder) for name in hidden)
        ]
        env = {**self.variables, **variables, "PATH": os.pathsep.join([str(self.bin), *path])}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def check_reading(self, pack, **variables):
        done = self.run("python", "-c", READ, pack, go=False, **variables)
        assert done.stdout == "[[0.0, 0.0, 2.0, 3.0]]\n"

    def check_main_job(self):
        self.run("cocopack", "build", TESTDATA / "shapes.json", "-o", "ann.cpk", go=False)
        self.run("cocopack", "verify", "ann.cpk", go=False)
        self.check_reading("ann.cpk")
        assert self.check_decoder(native=True) == ""

    def check_decoder(self, native, **variables):
        """Return what it says on standard error."""
        done = self.run("python", "-c", DECODE, TESTDATA / "shapes.v1.cpk", **variables)
        assert done.stdout == f"{native} kitchen.jpg\n"
        return done.stderr


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


def test_from_a_wheel_built_from_the_sdist(environment, tmp_path):
    environment.run(sys.executable, "-m", "build", "--sdist", "--outdir", ".", ROOT / "python")
    environment.run("pip", "wheel", "--no-deps", *tmp_path.glob("pycocopack-*.tar.gz"))
    (wheel,) = tmp_path.glob("pycocopack-*-cp38-abi3-*.whl")
    assert not wheel.name.endswith("-any.whl")
    environment.run("pip", "install", wheel, go=False)
    environment.check_main_job()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("wheel"))
    environment.run("pip", "wheel", "--no-deps", ROOT / "python")
    return next(environment.folder.glob("*.whl"))


@pytest.mark.parametrize("flag", ["--target", "--prefix"])
def test_into_a_folder(flag, wheel, environment, tmp_path):
    environment.run("pip", "install", flag, "folder", wheel)
    (package,) = (tmp_path / "folder").glob("**/cocopack/__init__.py")
    environment.check_reading(TESTDATA / "shapes.json", PYTHONPATH=str(package.parents[1]))


def test_imported_from_the_wheel_itself(wheel):
    """Nothing can be run from inside it, so the command on PATH serves."""
    command = [sys.executable, "-c", READ, TESTDATA / "shapes.json"]
    environment = {**os.environ, "PYTHONPATH": str(wheel)}
    printed = subprocess.check_output(command, cwd=wheel.parent, env=environment)
    assert printed == b"[[0.0, 0.0, 2.0, 3.0]]\n"


def test_from_a_venv_that_sees_the_packages_of_another_python(wheel, environment, tmp_path):
    """--system-site-packages does the same, but a test must not install into the system."""
    environment.run("pip", "install", wheel)
    (tmp_path / "inner").mkdir()
    inner = Environment(tmp_path / "inner")
    (outer_packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (inner_packages,) = tmp_path.glob("inner/venv/lib/*/site-packages")
    (inner_packages / "outer.pth").write_text(str(outer_packages))
    inner.check_reading(TESTDATA / "shapes.json")


def test_from_git(environment):
    environment.run("git", "clone", ROOT, "clone")
    environment.run("pip", "install", f"git+file://{environment.folder}/clone#subdirectory=python")
    environment.check_main_job()


def test_without_go(environment):
    refused = environment.run("pip", "install", ROOT / "python", go=False, check=False)
    assert refused.returncode != 0
    for way_out in ("a built wheel", "Install Go", "COCOPACK_READER_ONLY=1"):
        assert way_out in refused.stdout + refused.stderr

    environment.run("pip", "install", ROOT / "python", go=False, COCOPACK_READER_ONLY="1")
    assert not (environment.bin / "cocopack").exists()
    environment.check_reading(TESTDATA / "shapes.v1.cpk")
    assert environment.check_decoder(native=True) == ""


def test_without_a_c_compiler(environment, tmp_path):
    """The module that `make native` left in the checkout must not come along."""
    environment.run("pip", "install", "numpy", "flatbuffers", "hatchling")
    pip = [environment.bin / "pip", "install", "--no-build-isolation", "--force", "--no-deps"]
    empty_path = [shutil.which("env"), f"PATH={environment.bin}"]
    for prefix, variables, reason in [
        (empty_path, {"CC": ""}, "no C compiler was found (tried cc, gcc, clang)"),
        ([], {"CC": "false"}, "the C compiler failed"),
        ([], {"COCOPACK_PURE": "1"}, None),
    ]:
        environment.run(*prefix, *pip, ROOT / "python", COCOPACK_READER_ONLY="1", **variables)
        said = environment.check_decoder(native=False)
        assert reason in said if reason else said == ""
        assert environment.check_decoder(native=False, COCOPACK_PURE="1") == ""
        (metadata,) = tmp_path.glob("venv/lib/*/site-packages/pycocopack-*/WHEEL")
        assert "Tag: py3-none-any" in metadata.read_text()


def test_editable(environment):
    environment.run("git", "clone", ROOT, "clone")
    environment.run("pip", "install", "--editable", "clone/python", COCOPACK_READER_ONLY="1")
    assert environment.check_decoder(native=True) == ""


def test_the_readme(environment):
    """Its make commands are what CI runs, so all the others are run here."""
    environment.run("git", "clone", ROOT, "clone")
    environment.folder /= "clone"
    write_coco(make_coco(faulty=False), environment.folder, "instances_train2017.json", "train2017")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert {kind for kind, _ in blocks} == {"sh", "python"}
    for kind, code in blocks:
        if kind == "python":
            environment.run("python", "-c", code)
        for line in code.splitlines() if kind == "sh" else ():
            if line.startswith("make "):
                assert re.search(
                    rf"^make .*\b{line.split()[1]}\b", (ROOT / ".ci/run").read_text(), re.M
                )
            else:
                environment.run("sh", "-c", line)


def check_linux_wheel(wheel, machine):
    """Its tags promise any CPython from 3.8 on, and any C library."""
    from elftools.elf.elffile import ELFFile  # which the old Pythons' environments lack

    audit = [sys.executable, "-m", "abi3audit", "--strict", wheel]
    assert subprocess.run(audit, capture_output=True).returncode == 0
    with zipfile.ZipFile(wheel) as archive:
        module = ELFFile(io.BytesIO(archive.read(MODULE)))
    assert module["e_machine"] == machine
    assert list(module.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")) == []
    symbols = module.get_section_by_name(".dynsym").iter_symbols()
    needed = [s.name for s in symbols if s.name and s["st_shndx"] == "SHN_UNDEF"]
    assert "PyList_New" in needed
    assert [name for name in needed if not name.startswith(("Py", "_Py"))] == []


def test_dist(environment, tmp_path):
    environment.run(sys.executable, ROOT / "python/make_dist.py", ".")
    checked = environment.run("sha256sum", "--check", "SHA256SUMS").stdout
    assert (checked.count(".whl: OK"), checked.count(": OK")) == (6, 12)
    for system in ("linux", "darwin", "windows"):
        for processor in ("amd64", "arm64"):
            (binary,) = tmp_path.glob(f"cocopack-*-{system}-{processor}*")
            settings = environment.run("go", "version", "-m", binary).stdout.split()
            assert {f"GOOS={system}", f"GOARCH={processor}", "CGO_ENABLED=0"} <= set(settings)
    for processor, machine in (("x86_64", "EM_X86_64"), ("aarch64", "EM_AARCH64")):
        (wheel,) = tmp_path.glob(f"*-cp38-abi3-manylinux2014_{processor}.*.whl")
        check_linux_wheel(wheel, machine)
    others = list(tmp_path.glob("*-py3-none-*.whl"))
    assert len(others) == 4
    for wheel in others:
        with zipfile.ZipFile(wheel) as archive:
            assert MODULE not in archive.namelist()
    environment.run("pip", "install", "numpy", "flatbuffers")
    environment.run("pip", "install", "--no-index", "--find-links", ".", "pycocopack", go=False)
    environment.check_main_job()
