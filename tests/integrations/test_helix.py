import os
import pty
import re
import select
import shutil
import subprocess
import termios
import time

from scratch import CHECKOUT, ENVIRONMENT, REVIEWER, ProjectTest, agent, commit

CONTROL = re.compile(rb"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\s")


class Helix(ProjectTest):
    def test_it_shows_a_diagnostic_and_applies_its_fix(self):
        self.write(REVIEWER, agent("tools: Read\nmodel: sonet"))
        commit(self.project)
        (self.folder / "helix").mkdir()
        shutil.copy(CHECKOUT / "editors/helix.toml", self.folder / "helix/languages.toml")
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (40, 160))
        environment = {**ENVIRONMENT, "PATH": self.path_with_shim(), "XDG_CONFIG_HOME": str(self.folder), "TERM": "xterm"}
        helix = subprocess.Popen(["hx", f"{REVIEWER}:5:8"], cwd=self.project, env=environment, stdin=terminal,
                                 stdout=terminal, stderr=terminal, start_new_session=True)
        self.addCleanup(lambda: (helix.kill(), helix.wait()))

        def type_and_see(keys, text):
            os.write(screen, keys)
            seen, deadline = b"", time.monotonic() + 60
            while text not in CONTROL.sub(b"", seen):
                self.assertLess(time.monotonic(), deadline, CONTROL.sub(b"", seen)[-600:])
                if select.select([screen], [], [], 0.1)[0]:
                    seen += os.read(screen, 65536)

        type_and_see(b"", b"model-invalid")
        type_and_see(b" a", b"`sonnet`")
        type_and_see(b"\r", b"[+]")
        type_and_see(b":write\r", b"written")
        self.assertEqual((self.project / REVIEWER).read_text(), agent("tools: Read\nmodel: sonnet"))
