import json

from scratch import ENVIRONMENT, REVIEWER, ProjectTest, agent, path_with_binary, run, source

SETTINGS = ".claude/settings.json"


class PreCommit(ProjectTest):
    def assert_guards_commits(self, hook, path):
        revision = run("git", "rev-parse", "HEAD", cwd=source()).strip()
        repository = {"repo": source().as_uri(), "rev": revision, "hooks": [{"id": hook}]}
        self.write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
        run("git", "init", "--quiet", cwd=self.project)
        run("pre-commit", "install", cwd=self.project)

        def commit(status):
            run("git", "add", "--all", cwd=self.project)
            return run("git", "commit", "--message=change", cwd=self.project, status=status, PATH=path)

        self.write(REVIEWER, agent("tools: Read, Bash"))
        self.assertIn("error[role-exceeded]", commit(status=1))
        self.write(SETTINGS, '{"permissions": {"deny": ["Bash"]}}')
        self.assertIn("Passed", commit(status=0))
        # A commit that only deletes a file, and stages no agent.
        (self.project / SETTINGS).unlink()
        self.assertIn("error[role-exceeded]", commit(status=1))

    def test_the_hook_that_builds_from_source(self):
        self.assert_guards_commits("lineup-lint", ENVIRONMENT["PATH"])

    def test_the_hook_that_uses_an_installed_binary(self):
        self.assert_guards_commits("lineup-lint-system", path_with_binary())

    def test_the_diff_hook_shows_what_is_staged_and_fails_only_if_asked(self):
        revision = run("git", "rev-parse", "HEAD", cwd=source()).strip()
        run("git", "init", "--quiet", cwd=self.project)
        run("pre-commit", "install", cwd=self.project)
        for rule, flags, status in [("Bash(make *)", [], 0), ("Bash(git *)", ["--fail-on-escalation"], 1)]:
            hooks = [{"id": "lineup-lint-diff-system", "args": flags}, {"id": "lineup-lint-system", "args": ["--isolated"]}]
            repository = {"repo": source().as_uri(), "rev": revision, "hooks": hooks}
            self.write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
            self.write(SETTINGS, json.dumps({"permissions": {"allow": [rule]}}))
            run("git", "add", "--all", cwd=self.project)
            self.write(".mcp.json", '{"mcpServers": {"unstaged": {"command": "db"}}}')
            output = run("git", "commit", "--message=change", cwd=self.project, status=status, PATH=path_with_binary())
            self.assertIn(f"allow rule `{rule}` added", output)
            self.assertNotIn("unstaged`", output)
            (self.project / ".mcp.json").unlink()

    def test_the_audit_hook_stops_a_high_risk(self):
        revision = run("git", "rev-parse", "HEAD", cwd=source()).strip()
        run("git", "init", "--quiet", cwd=self.project)
        run("pre-commit", "install", cwd=self.project)
        repository = {"repo": source().as_uri(), "rev": revision, "hooks": [{"id": "lineup-lint-audit-system"}]}
        self.write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
        for rule, status in [("Bash(make test)", 0), ("Bash(node *)", 1)]:
            self.write(SETTINGS, json.dumps({"permissions": {"allow": [rule]}}))
            run("git", "add", "--all", cwd=self.project)
            output = run("git", "commit", "--message=change", cwd=self.project, status=status, PATH=path_with_binary())
        self.assertIn("Claude can run any program without asking", output)
