import shutil
import sys
import tarfile
from pathlib import Path

from scratch import ENVIRONMENT, REVIEWER, ProjectTest, agent, run, source


class Install(ProjectTest):
    def assert_lints(self, prefix):
        binary = prefix / "bin/lineup-lint"
        run(binary, "--isolated", cwd=self.project)
        self.write(REVIEWER, agent("tools: Bash"))
        self.assertIn("error[role-exceeded]", run(binary, "--isolated", cwd=self.project, status=1))
        self.assertIn("## Good", run(binary, "explain", "role-exceeded", cwd=self.project))
        demo = shutil.copytree(source() / "fixtures/demo", self.folder / "demo")
        self.assertIn("warning[memory-grants-write]", run(binary, "check", "--isolated", cwd=demo))
        self.assertIn("Claude can run any program without asking", run(binary, "audit", "--isolated", cwd=demo))

    def test_from_the_packaged_crate(self):
        run("cargo", "package", "--locked", "--no-verify", cwd=source())
        crates = Path(ENVIRONMENT["CARGO_TARGET_DIR"]).glob("package/*.crate")
        crate = max(crates, key=lambda crate: crate.stat().st_mtime)
        with tarfile.open(crate) as archive:
            archive.extractall(self.folder)
        run("cargo", "install", "--locked", "--path", crate.stem, "--root", self.folder, cwd=self.folder)
        self.assert_lints(self.folder)

    def test_from_a_git_url(self):
        run("cargo", "install", "--locked", "--git", source().as_uri(), "--root", self.folder, cwd=self.folder)
        self.assert_lints(self.folder)

    def test_from_the_wheel_without_rust(self):
        run("maturin", "build", "--release", "--out", self.folder, cwd=source())
        run(sys.executable, "-m", "venv", "venv", cwd=self.folder)
        run(self.folder / "venv/bin/pip", "install", "--no-index", *self.folder.glob("*.whl"), cwd=self.folder, PATH="")
        self.assert_lints(self.folder / "venv")
