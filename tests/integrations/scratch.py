"""A scratch machine for each test, and one copy of this checkout as a git repository to install from."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = Path(tempfile.mkdtemp(prefix="lineup-lint-")).resolve()
atexit.register(shutil.rmtree, ROOT, ignore_errors=True)

REVIEWER = ".claude/agents/reviewer.md"
POLICY = '[[role]]\nagents = ["reviewer"]\nallow = ["read"]\n'
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("CLAUDE", "GIT", "XDG_"))},
    "HOME": str(ROOT),
    "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    # The builds share their dependencies and skip optimising, since packaging is what is tested.
    "CARGO_TARGET_DIR": str(CHECKOUT / "target/integrations"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_DIST_LTO": "off",
    "CARGO_PROFILE_DIST_CODEGEN_UNITS": "16",
    **{f"GIT_{who}_{key}": "test@example.com" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
}


def run(*command, cwd, status=0, **variables):
    """Runs a command, and returns its output if it has the expected exit status."""
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=ENVIRONMENT | variables, text=True, timeout=1800,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status, f"{command} exited {done.returncode}:\n{done.stdout}"
    return done.stdout


def agent(fields):
    return f"---\nname: reviewer\ndescription: Reviews a diff.\n{fields}\n---\nReview the change.\n"


def commit(folder):
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    run("git", "commit", "--quiet", "--message=state", cwd=folder)
    return run("git", "rev-parse", "HEAD", cwd=folder).strip()


@functools.cache
def source():
    """The work tree, uncommitted changes included, as a repository of its own."""
    copy = ROOT / "source"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    commit(copy)
    return copy


@functools.cache
def binary():
    run("cargo", "install", "--locked", "--path", source(), "--root", ROOT / "installed", cwd=ROOT)
    return ROOT / "installed/bin/lineup-lint"


def path_with_binary():
    return f"{binary().parent}{os.pathsep}{ENVIRONMENT['PATH']}"


class ProjectTest(unittest.TestCase):
    """Starts with a project whose read-only reviewer passes its role."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=ROOT))
        self.project = self.folder / "project"
        self.write(REVIEWER, agent("tools: Read"))
        self.write("lineup-lint.toml", POLICY)

    def path_with_shim(self):
        """A PATH on which `lineup-lint` reads no managed files of this machine, whatever an editor passes it."""
        shim = self.folder / "bin/lineup-lint"
        shim.parent.mkdir(exist_ok=True)
        shim.write_text(f'#!/bin/sh\n[ "$1" = explain ] || set -- "$@" --managed-dir "{self.folder}/managed"\n'
                        f'exec "{binary()}" "$@"\n')
        shim.chmod(0o755)
        return f"{shim.parent}{os.pathsep}{ENVIRONMENT['PATH']}"

    def write(self, path, text):
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text, encoding="utf-8")
