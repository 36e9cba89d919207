"""Installs the .vsix in code-server, and works in it as a person would. SCREENSHOT names a file for a picture."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import time

import browser
from playwright.sync_api import expect
from scratch import CHECKOUT, ENVIRONMENT, REVIEWER, ProjectTest, agent, commit, run

expect.set_options(timeout=90_000)
OTHER = ".claude/agents/other.md"
SKILL = ".claude/skills/ship/SKILL.md"
SETTINGS = ".vscode/settings.json"


@functools.cache
def package():
    run("npm", "run", "--silent", "package", cwd=CHECKOUT / "editors/vscode")
    return CHECKOUT / "editors/vscode/dist/lineup-lint.vsix"


class VsCode(ProjectTest):
    @contextlib.contextmanager
    def editor(self, path, *flags, opened=REVIEWER):
        data = self.folder / "data"
        command = ["code-server", "--user-data-dir", data, "--extensions-dir", data / "extensions"]
        # Without the GPU, a terminal's text is in the page.
        (data / "User").mkdir(parents=True)
        (data / "User/settings.json").write_text(json.dumps({"terminal.integrated.gpuAcceleration": "off"}))
        run(*command, "--install-extension", package(), cwd=self.folder)
        server = subprocess.Popen(
            [*command, "--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", *flags],
            # VSCODE_CLI keeps it from taking the PATH of a login shell.
            env={**ENVIRONMENT, "PATH": path, "EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, start_new_session=True)
        try:
            address = next(filter(None, (re.search(r"http://127.0.0.1:\d+", line) for line in server.stdout)))[0]
            file = json.dumps([["openFile", f"{address.replace('http', 'vscode-remote')}{self.project / opened}"]])
            with browser.page() as page:
                page.goto(f"{address}/?folder={self.project}&payload={file}")
                expect(page.locator(".view-lines").first).to_contain_text("description")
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

    def repeat(self, act, wanted):
        """Acts until something shows. VS Code drops some commands while it starts, and on a busy machine."""
        for _ in range(15):
            act()
            with contextlib.suppress(AssertionError):
                return expect(wanted).to_be_visible(timeout=6000)
        self.fail(f"{wanted} did not show")

    def open_the_actions(self, page, label):
        def press():
            if page.locator(".action-widget").first.is_visible():
                page.keyboard.press("Escape")
            page.keyboard.press("Control+.")

        page.locator(".monaco-editor [class*=lightbulb]").first.wait_for()
        self.repeat(press, page.locator(".action-widget", has_text=label).first)

    def test_a_diagnostic_a_quick_fix_and_the_task(self):
        self.write(REVIEWER, agent("tools: Read, Bash(git diff *)\nmodel: sonet"))
        self.write(OTHER, agent("tools: Read, Bash(ls *)").replace("reviewer", "other"))
        self.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": [
            {"label": "own", "type": "process", "command": "lineup-lint", "args": ["--format=concise"],
             "problemMatcher": "$lineup-lint"}]}))
        self.write("lineup-lint.toml", "")
        commit(self.project)
        with self.editor(self.path_with_shim(), "--disable-workspace-trust") as page:
            expect(page.locator(".squiggly-error")).to_have_count(1)
            self.command(page, "Focus on Problems View")
            problems = page.locator(".markers-panel .monaco-list-row")
            problems.filter(has_text="model-invalid").dblclick()
            page.mouse.move(700, 350)
            self.open_the_actions(page, "sonnet")
            if "SCREENSHOT" in os.environ:
                page.screenshot(path=os.environ["SCREENSHOT"])
            page.keyboard.press("Enter")
            expect(page.locator(".squiggly-error")).to_have_count(0)
            page.keyboard.press("Control+S")
            deadline = time.monotonic() + 30
            while "model: sonnet" not in (self.project / REVIEWER).read_text():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.1)

            left = problems.filter(has_text="tool-specifier-ignored")
            expect(left).to_have_count(2)
            for task in ("lineup-lint: check", "own"):
                self.repeat(lambda: self.command(page, "Tasks: Run Task"), page.get_by_placeholder("Select the task to run"))
                self.pick(page, task if task == "own" else "lineup-lint")
                if task != "own":
                    self.pick(page, task)
                expect(page.locator(".terminal-wrapper.active")).to_be_visible()
                page.wait_for_timeout(3000)
                expect(page.locator("#status\\.problems")).to_have_text(re.compile(r"^\s*0\s+2\s*$"))
            (self.project / OTHER).unlink()
            self.write(REVIEWER, agent("tools: Read"))
            expect(page.locator("#status\\.problems")).to_have_text(re.compile(r"^\s*0\s+0\s*$"))

    def test_it_recovers_from_each_bad_setting_and_shows_its_pages(self):
        self.write(SKILL, "---\ndescription: Ships.\ncontext: fork\nmodel: sonet\n---\nShip it.\n")
        self.write("team.toml", '[rules]\nmodel-invalid = "warning"\n')
        self.write(SETTINGS, json.dumps({"lineup-lint.flags": ["--isolatd"]}))
        path = self.path_with_shim()
        (self.project / "tool").symlink_to(shutil.which("lineup-lint", path=path))
        with self.editor(path, "--disable-workspace-trust", opened=SKILL) as page:
            toasts, status = page.locator(".notifications-toasts"), page.locator("#lineup-lint\\.lineup-lint\\.status")
            expect(toasts).to_contain_text("unexpected argument '--isolatd'")
            expect(toasts).to_contain_text("Open Setting")
            expect(status).to_contain_text("is off")
            for program, reason in (("/bin/true", "is not lineup-lint"), ("~/gone", '"~/gone": no program')):
                self.write(SETTINGS, json.dumps({"lineup-lint.path": program}))
                expect(toasts).to_contain_text(reason)
            self.write(SETTINGS, json.dumps({"lineup-lint.path": "${workspaceFolder}/tool",
                                             "lineup-lint.flags": ["--config", "team.toml"]}))
            expect(status).not_to_contain_text("is off")
            expect(toasts.get_by_text("no program was found")).to_have_count(0)
            # VS Code's own check would add a warning about `context`.
            expect(page.locator("#status\\.problems")).to_have_text(re.compile(r"^\s*0\s+1\s*$"))

            page.locator(".view-lines").first.get_by_text("sonet").click()
            self.open_the_actions(page, "Explain model-invalid")
            page.keyboard.press("ArrowDown")
            page.keyboard.press("ArrowDown")
            page.keyboard.press("Enter")
            expect(self.panel(page).locator("h1")).to_have_text("model-invalid")

    def panel(self, page):
        return page.frame_locator("iframe.webview:visible").frame_locator("#active-frame").locator("body")

    def test_the_audit_page_is_current_links_to_its_lines_and_stays_open(self):
        self.write(REVIEWER, agent("tools: Read"))
        self.write(".claude/settings.json", "{}")
        with self.editor(self.path_with_shim(), "--disable-workspace-trust") as page:
            status, audit = page.locator("#lineup-lint\\.lineup-lint\\.status"), self.panel(page)
            status.click()
            expect(audit).to_contain_text("No risks found")
            self.write(".claude/settings.json", '{"permissions":\n{"allow": ["Bash"]}}')
            expect(audit).to_contain_text("1 high risk")
            audit.get_by_role("link", name=".claude/settings.json:2").click()
            expect(page.locator(".view-lines").first).to_contain_text("permissions")
            page.locator(".tab", has_text="reviewer.md").first.click()
            expect(audit).to_contain_text("1 high risk")

            # A page that is opened anew holds nothing of the earlier one.
            page.locator(".tab", has_text="Audit of").click(button="middle")
            expect(page.locator("iframe.webview:visible")).to_have_count(0)
            self.write(".claude/settings.json", "{}")
            status.click()
            expect(audit).to_contain_text("No risks found")
            self.write(SETTINGS, json.dumps({"lineup-lint.path": "~/gone"}))
            expect(audit).to_contain_text("no program was found there")

    def test_tasks_keep_the_findings_and_an_empty_agent_is_completed(self):
        self.write(REVIEWER, agent("tools: Read\nmodel: sonet"))
        self.write(OTHER, agent("tools: Read, Bash(ls *)").replace("reviewer", "other"))
        self.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": [
            {"label": "own", "type": "process", "command": "lineup-lint", "args": ["--format=concise", REVIEWER],
             "problemMatcher": "$lineup-lint"}]}))
        with self.editor(self.path_with_shim(), "--disable-workspace-trust") as page:
            counts, terminal = page.locator("#status\\.problems"), page.locator(".terminal-wrapper.active")
            expect(counts).to_have_text(re.compile(r"^\s*1\s+1\s*$"))
            for picks in (["lineup-lint", "lineup-lint: check"], ["own"]):
                self.repeat(lambda: self.command(page, "Tasks: Run Task"), page.get_by_placeholder("Select the task to run"))
                for label in picks:
                    self.pick(page, label)
                expect(terminal).to_contain_text("exit code")
                if len(picks) > 1:
                    expect(terminal).not_to_contain_text("failed to launch")
                page.wait_for_timeout(3000)
                expect(counts).to_have_text(re.compile(r"^\s*1\s+1\s*$"))

            page.locator(".view-lines").first.click()
            page.keyboard.press("Control+A")
            page.keyboard.press("Delete")
            choices = page.locator(".suggest-widget.visible")
            self.repeat(lambda: page.keyboard.press("Control+Space"), choices.get_by_text("frontmatter").first)
            page.keyboard.press("Enter")
            expect(page.locator(".view-lines").first).to_contain_text("name: reviewer")
            page.keyboard.press("ArrowUp")
            page.keyboard.press("Enter")
            page.keyboard.press("ArrowUp")
            page.keyboard.type("mode")
            self.repeat(lambda: page.keyboard.press("Control+Space"), choices.get_by_text("mode").first)
            page.keyboard.press("Enter")
            expect(choices).to_contain_text("claude-")

    def test_an_untrusted_workspace_names_no_program_and_a_missing_one_is_explained(self):
        self.write("planted", f"#!/bin/sh\ntouch {self.folder}/ran\n")
        (self.project / "planted").chmod(0o755)
        self.write(".vscode/settings.json", json.dumps({"lineup-lint.path": str(self.project / "planted")}))
        with self.editor(f"{CHECKOUT}/target/tools/bin:/usr/bin:/bin") as page:
            expect(page.locator(".notifications-toasts")).to_contain_text("was not found on the PATH")
        self.assertFalse((self.folder / "ran").exists())
