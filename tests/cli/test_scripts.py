"""The scripts behind `make`."""

import functools
import hashlib
import http.server
import shutil
import subprocess
import sys
import threading

import pytest

from harness import ROOT

# Notes how it was called, and makes the folder that follows --prefix.
MICROMAMBA = b'#!/bin/sh\necho "$1" >>calls\nmkdir -p "$5"\n'
TOOLS = "bash basename chmod cmp cp curl mkdir mv rm sha256sum uname wget"


@pytest.fixture
def release(tmp_path):
    """A folder like one of micromamba's releases."""
    folder = tmp_path / "release"
    folder.mkdir()
    for name in ("micromamba-linux-64", "micromamba-linux-aarch64"):
        (folder / name).write_bytes(MICROMAMBA)
        (folder / f"{name}.sha256").write_text(hashlib.sha256(MICROMAMBA).hexdigest() + "\n")
    return folder


@pytest.fixture
def make_environment(tmp_path, release):
    """Runs the script on a PATH without any conda, and returns all calls to micromamba so far."""
    tools = tmp_path / "bin"
    tools.mkdir()
    for path in filter(None, map(shutil.which, TOOLS.split())):
        (tools / path.rsplit("/")[-1]).symlink_to(path)
    (tmp_path / "environment.yml").write_text("dependencies: [a]")
    (tmp_path / "calls").touch()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=release)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"

        def run():
            command = [ROOT / "scripts/conda_environment.sh", ".deps", "environment.yml"]
            environment = {"PATH": str(tools), "FIRTH_MICROMAMBA_RELEASE": url}
            subprocess.run(command, cwd=tmp_path, env=environment, check=True)
            return (tmp_path / "calls").read_text().split()

        yield run
        server.shutdown()


def test_an_environment_is_made_once_and_updated_when_its_text_changes(tmp_path, make_environment):
    assert make_environment() == ["create"]
    (tmp_path / "environment.yml").touch()
    assert make_environment() == ["create"]
    (tmp_path / "environment.yml").write_text("dependencies: [a, b]")
    assert make_environment() == ["create", "install"]


def test_a_linked_environment_is_left_alone(tmp_path, make_environment):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / ".deps").symlink_to("elsewhere")
    assert make_environment() == []


def test_a_damaged_download_is_not_run(tmp_path, release, make_environment):
    for program in release.glob("*64"):
        program.write_bytes(MICROMAMBA + b"\n")
    with pytest.raises(subprocess.CalledProcessError):
        make_environment()
    assert (tmp_path / "calls").read_text() == ""
    assert not (tmp_path / ".tools/micromamba").exists()


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("src/scan/a.cc", '#include "log/b.h"\n#include "firth/error.h"', ""),
        ("src/log/a.cc", '#include "scan/b.h"', "scan/b.h"),
        ("include/firth/a.h", '#include "base/b.h"', "base/b.h"),
        ("src/log/a.h", 'ErrorCode kA{"A_B", x};\nErrorCode kB{\n  "A_B", y};', "A_B"),
    ],
)
def test_the_structure_check(tmp_path, path, text, fault):
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(text)
    command = [sys.executable, ROOT / "scripts/check_structure.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == (1 if fault else 0)
    assert fault in done.stderr
