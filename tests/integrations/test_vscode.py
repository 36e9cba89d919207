"""Installs the .vsix in code-server, and works in it as a person would. SCREENSHOT names a file for a picture."""

import contextlib
import functools
import json
import os
import re
import subprocess
import time

import browser
from playwright.sync_api import expect
from scratch import CHECKOUT, ENVIRONMENT, REVIEWER, ProjectTest, agent, commit, run

expect.set_options(timeout=90_000)
QUIET = {"workbench.startupEditor": "none", "chat.disableAIFeatures": True, "git.enabled": False,
         "workbench.secondarySideBar.defaultVisibility": "hidden", "security.workspace.trust.startupPrompt": "never",
         "files.autoSave": "off", "editor.minimap.enabled": False, "window.title": "${activeEditorShort}",
         # Otherwise VS Code adds diagnostics of its own for agents.
         "files.associations": {"**/.claude/agents/*.md": "markdown"}}


@functools.cache
def package():
    run("npm", "run", "--silent", "package", cwd=CHECKOUT / "editors/vscode")
    return CHECKOUT / "editors/vscode/dist/lineup-lint.vsix"


class VsCode(ProjectTest):
    @contextlib.contextmanager
    def editor(self, path, *flags):
        data = self.folder / "data"
        (data / "User").mkdir(parents=True)
        (data / "User/settings.json").write_text(json.dumps(QUIET))
        command = ["code-server", "--user-data-dir", data, "--extensions-dir", data / "extensions"]
        run(*command, "--install-extension", package(), cwd=self.folder)
        server = subprocess.Popen(
            [*command, "--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", *flags],
            # VSCODE_CLI keeps it from taking the PATH of a login shell.
            env={**ENVIRONMENT, "PATH": path, "EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, start_new_session=True)
        try:
            address = next(filter(None, (re.search(r"http://127.0.0.1:\d+", line) for line in server.stdout)))[0]
            file = json.dumps([["openFile", f"{address.replace('http', 'vscode-remote')}{self.project / REVIEWER}"]])
            with browser.page() as page:
                page.goto(f"{address}/?folder={self.project}&payload={file}")
                expect(page.locator(".view-lines").first).to_contain_text("reviewer")
                yield page
        finally:
            os.killpg(server.pid, 9)
            server.communicate()

    def pick(self, page, label, typed=None):
        page.locator(".quick-input-box input").fill(label if typed is None else typed)
        page.locator(".quick-input-list .monaco-list-row", has_text=label).first.click()

    def command(self, page, label):
        page.keyboard.press("F1")
        self.pick(page, label, f">{label}")

    def test_a_diagnostic_a_quick_fix_and_the_task(self):
        self.write(REVIEWER, agent("tools: Read, Bash(git diff *)\nmodel: sonet"))
        self.write("lineup-lint.toml", "")
        commit(self.project)
        with self.editor(self.path_with_shim(), "--disable-workspace-trust") as page:
            expect(page.locator(".squiggly-error")).to_have_count(1)
            self.command(page, "Focus on Problems View")
            problems = page.locator(".markers-panel .monaco-list-row")
            problems.filter(has_text="model-invalid").dblclick()
            page.mouse.move(700, 350)
            page.locator(".monaco-editor [class*=lightbulb]").first.wait_for()
            page.keyboard.press("Control+.")
            expect(page.locator(".action-widget").first).to_contain_text("sonnet")
            if "SCREENSHOT" in os.environ:
                page.screenshot(path=os.environ["SCREENSHOT"])
            page.keyboard.press("Enter")
            expect(page.locator(".squiggly-error")).to_have_count(0)
            page.keyboard.press("Control+S")
            deadline = time.monotonic() + 30
            while "model: sonnet" not in (self.project / REVIEWER).read_text():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.1)

            # The server reports the warning that is left, and the task's matcher reports it once more.
            expect(problems.filter(has_text="tool-specifier-ignored")).to_have_count(1)
            self.command(page, "Tasks: Run Test Task")
            self.pick(page, "lineup-lint: check")
            expect(page.locator("#status\\.problems")).to_have_text(re.compile(r"0\s+2"))
            self.command(page, "Focus on Problems View")
            expect(problems.filter(has_text="tool-specifier-ignored")).to_have_count(2)

    def test_an_untrusted_workspace_names_no_program_and_a_missing_one_is_explained(self):
        self.write("planted", f"#!/bin/sh\ntouch {self.folder}/ran\n")
        (self.project / "planted").chmod(0o755)
        self.write(".vscode/settings.json", json.dumps({"lineup-lint.path": str(self.project / "planted")}))
        with self.editor(f"{CHECKOUT}/target/tools/bin:/usr/bin:/bin") as page:
            expect(page.locator(".notifications-toasts")).to_contain_text("lineup-lint was not found")
        self.assertFalse((self.folder / "ran").exists())
