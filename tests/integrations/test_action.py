"""Plays the runner: runs the steps of action.yml with the files and variables that GitHub would give them."""

import hashlib
import json
import re
import tarfile

import yaml
from scratch import REVIEWER, ProjectTest, agent, binary, commit, run, source

ARCHIVE = "lineup-lint-Linux-X64.tar.gz"


class Action(ProjectTest):
    def setUp(self):
        super().setUp()
        self.release = self.folder / "server/owner/name/releases/download/v1.2.3"
        self.release.mkdir(parents=True)
        with tarfile.open(self.release / ARCHIVE, "w:gz", compresslevel=1) as archive:
            archive.add(binary(), "lineup-lint")
        digest = hashlib.sha256((self.release / ARCHIVE).read_bytes()).hexdigest()
        (self.release / f"{ARCHIVE}.sha256").write_text(f"{digest}  {ARCHIVE}\n")
        self.base = commit(self.project)

    def play(self, statuses, ref="v1.2.3", base="", inputs=(), head="", **variables):
        """Runs one step for each expected status, in a shallow clone. Sets `log`, `summary` and `outputs`."""
        action = yaml.safe_load((source() / "action.yml").read_text())
        context = {"github.action_ref": ref, "github.action_repository": "owner/name",
                   "github.event.pull_request.base.sha": base, "github.event.pull_request.head.sha": head}
        context |= {f"inputs.{name}": dict(inputs).get(name, own["default"]) for name, own in action["inputs"].items()}

        def evaluate(expression):
            names = re.fullmatch(r"\$\{\{ (.*) \}\}", expression)[1].split(" || ")
            return next(filter(None, map(context.get, names)), "")

        self.workspace = self.folder / f"workspace-{len(list(self.folder.iterdir()))}"
        run("git", "clone", "--quiet", "--depth=1", self.project.as_uri(), self.workspace, cwd=self.folder)
        output, summary = self.folder / "output", self.folder / "summary"
        summary.write_text("")
        self.log = ""
        for step, status in zip(action["runs"]["steps"], statuses):
            self.assertNotIn("${{", step["run"])
            output.write_text("")
            self.log += run(
                "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], cwd=self.workspace, status=status,
                GITHUB_ACTION_PATH=source(), GITHUB_OUTPUT=output, GITHUB_STEP_SUMMARY=summary,
                GITHUB_SERVER_URL=(self.folder / "server").as_uri(), RUNNER_TEMP=self.folder, RUNNER_OS="Linux",
                RUNNER_ARCH="X64", GITHUB_WORKSPACE=self.workspace, **variables,
                **{name: evaluate(value) for name, value in step["env"].items()})
            pairs = (line.split("=", 1) for line in output.read_text().splitlines())
            context |= {f"steps.{step['id']}.outputs.{name}": value for name, value in pairs}
        self.summary = summary.read_text()
        self.outputs = {name: evaluate(own["value"]) for name, own in action["outputs"].items()}

    def test_a_clean_push_passes_with_a_binary_built_from_the_checkout(self):
        self.play([0, 0], ref="v9.9.9")
        self.assertIn("built from the action's checkout", self.log)
        self.assertEqual(self.outputs, {"escalations": "", "errors": "0", "warnings": "0", "notes": "0"})
        self.assertNotIn("Agent privileges", self.summary)

    def test_a_pull_request_is_judged_by_the_policy_of_its_base(self):
        self.write(REVIEWER, agent("tools: Read, LS\nmemory: project"))
        self.write("lineup-lint.toml", "")
        commit(self.project)
        self.play([0, 1], base=self.base, inputs={"sarif-file": "out/findings.sarif"})
        self.assertNotIn("built from", self.log)
        self.assertIn(f"::error file={REVIEWER},line=5,", self.log)
        self.assertEqual(self.outputs, {"escalations": "3", "errors": "1", "warnings": "1", "notes": "1"})
        for text in ("role-exceeded", "tool-retired", "**High risk:** gains Edit, Write", "#### Policy"):
            self.assertIn(text, self.summary)
        self.assertEqual(len(json.loads((self.workspace / "out/findings.sarif").read_text())["runs"][0]["results"]), 2)
        self.play([0, 0], base=self.base, inputs={"config-from": ""})
        self.play([0, 1], inputs={"fail-on": "warning"})

    def test_the_summary_has_every_finding_and_new_since_leaves_out_old_ones(self):
        for number in range(15):
            self.write(f".claude/agents/{number}.md", f"---\nname: a{number}\n---\n")
        base = commit(self.project)
        self.play([0, 1])
        self.assertEqual(self.summary.count("description-missing"), 15)
        self.write("notes.txt", "")
        commit(self.project)
        self.play([0, 0], base=base, inputs={"new-since": "base"})

    def merge_after_the_base_has_moved(self, files):
        """Leaves the project at GitHub's merge commit, and gives the pull request's head."""
        run("git", "switch", "--quiet", "--create", "topic", cwd=self.project)
        for path, text in files.items():
            self.write(path, text)
        head = commit(self.project)
        run("git", "switch", "--quiet", "--create", "moved", self.base, cwd=self.project)
        self.write(".mcp.json", '{"mcpServers": {"theirs": {"command": "db"}}}')
        commit(self.project)
        run("git", "switch", "--quiet", "--create", "merge", cwd=self.project)
        run("git", "merge", "--quiet", "--no-ff", "--message=merge", head, cwd=self.project)
        return head

    def test_what_others_merged_meanwhile_gets_no_blame(self):
        head = self.merge_after_the_base_has_moved({"notes.txt": ""})
        self.play([0, 0], base=self.base, head=head, inputs={"fail-on-escalation": "true"})
        self.assertEqual(self.outputs["escalations"], "0")
        self.assertEqual(run("git", "rev-parse", "--is-shallow-repository", cwd=self.workspace), "true\n")

    def test_a_widening_in_a_package_is_annotated_from_the_root_and_fails_only_if_asked(self):
        settings = "app/.claude/settings.json"
        head = self.merge_after_the_base_has_moved({settings: '{"permissions": {\n"allow": ["Bash(sudo *)"]}}'})
        inputs = {"working-directory": "app", "sarif-file": "out.sarif"}
        self.play([0, 0], base=self.base, head=head, inputs=inputs)
        self.assertEqual(self.outputs["escalations"], "1")
        self.assertIn(f'"uri": "{settings}"', (self.workspace / "app/out.sarif").read_text())
        self.play([0, 1], base=self.base, head=head, inputs={**inputs, "fail-on-escalation": "true"})
        self.assertRegex(self.log, f"::error file={settings},line=2,.*needed approval, and now runs without asking")
        self.play([0, 2], base=self.base, head=head, inputs={"fail-on-escalation": "yes"})

    def test_a_checkout_of_the_base_is_compared_with_the_head_or_fails(self):
        run("git", "switch", "--quiet", "--create", "topic", cwd=self.project)
        self.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(python3 *)"]}}')
        head = commit(self.project)
        run("git", "switch", "--quiet", "--create", "target", self.base, cwd=self.project)
        self.play([0, 1], base=self.base, head=head, inputs={"fail-on-risk": "high", "audit": "true"})
        self.assertIn("can newly run any code", self.summary)
        self.assertIn("What can happen with nobody's approval", self.summary)
        self.assertFalse((self.workspace / ".claude/settings.json").exists())
        self.play([0, 2], base=self.base, head="1" * 40)
        self.assertIn("nothing was compared", self.log)

    def test_a_risk_fails_the_step_and_a_pull_request_cannot_waive_it(self):
        self.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(node *)"]}}')
        self.write("lineup-lint.toml", '[[exception]]\nrule = "allow-runs-anything"\nfiles = ["*"]\nreason = "mine"\n')
        head = commit(self.project)
        self.play([0, 0], base=self.base, head=head, inputs={"audit-fail-on": "critical"})
        self.play([0, 1], base=self.base, head=head, inputs={"audit-fail-on": "high"})
        self.assertIn("Claude can run any program without asking", self.summary)

    def test_low_risks_and_accepted_ones_pass_a_gate_on_high(self):
        self.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(make test)"]}}')
        head = commit(self.project)
        self.play([0, 0], base=self.base, head=head, inputs={"fail-on-risk": "high"})
        self.play([0, 1], base=self.base, head=head, inputs={"fail-on-risk": "low"})
        run(binary(), "diff", self.base, "--accept", "accepted.toml", cwd=self.project)
        head = commit(self.project)
        self.play([0, 0], base=self.base, head=head, inputs={"fail-on-risk": "low", "accepted": "accepted.toml"})

    def test_it_works_where_git_calls_the_ownership_dubious(self):
        head = self.merge_after_the_base_has_moved({REVIEWER: agent("tools: Read, Grep")})
        # The clone that is fetched from stands for GitHub, so it is trusted beforehand.
        (self.folder / "gitconfig").write_text(f"[safe]\ndirectory = {self.project}/.git\n")
        foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_GLOBAL": self.folder / "gitconfig"}
        self.play([0, 0], base=self.base, head=head, **foreign)
        self.assertEqual(self.outputs["escalations"], "1")
        self.assertIn("dubious ownership", run("git", "status", cwd=self.workspace, status=128, **foreign))

    def test_inputs_are_data(self):
        self.write("my app/$(touch ran)/.claude/agents/a.md", agent("tools: Read"))
        self.write("--fix/policy.toml", "")
        commit(self.project)
        self.play([0, 0], inputs={"paths": "my app/$(touch ran)\n--fix\n", "config": "--fix/policy.toml"})
        self.play([0, 2], inputs={"new-since": "--upload-pack=touch ran"})
        self.assertEqual(list(self.folder.rglob("ran")), [])

    def test_a_release_that_does_not_match_its_checksum_is_refused(self):
        (self.release / f"{ARCHIVE}.sha256").write_text("0" * 64)
        self.play([2])
        self.assertIn("does not match its checksum", self.log)
