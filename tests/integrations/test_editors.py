import json
import shutil
from pathlib import Path

from scratch import CHECKOUT, REVIEWER, ProjectTest, agent, commit, path_with_binary, run

SPACED = "my app/.claude/agents/a b.md"


class Editors(ProjectTest):
    def vim_quickfix(self, command):
        (self.folder / "compiler").mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / "editors/lineup-lint.vim", self.folder / "compiler")
        entries = "map(getqflist(), {_, e -> [bufname(e.bufnr), e.lnum, e.col, e.type]})"
        commands = [f"set runtimepath+={self.folder}", "compiler lineup-lint", command,
                    f"call writefile([json_encode({entries})], '../quickfix')", "qall!"]
        run("vim", "-N", "-u", "NONE", "-i", "NONE", "-es", *(f"+{own}" for own in commands), cwd=self.project,
            PATH=path_with_binary())
        return json.loads((self.folder / "quickfix").read_text())

    def test_vim_reads_each_severity_spaces_and_drive_letters(self):
        self.write(SPACED, agent("tools: Read, LS\nmemory: project\nmodel: sonet").replace("reviewer", "other"))
        self.write("lineup-lint.toml", "")
        places = [[4, 14, "n"], [5, 9, "w"], [6, 8, "e"]]
        self.assertEqual(self.vim_quickfix("silent make! --isolated"), [[SPACED, *place] for place in places])

        output = run("lineup-lint", "--isolated", "--format=concise", "--show-notes", cwd=self.project, status=1,
                     PATH=path_with_binary())
        (self.folder / "output").write_text(output.replace(SPACED, f"C:/{SPACED}"))
        self.assertEqual(self.vim_quickfix("cgetfile ../output"), [[f"C:/{SPACED}", *place] for place in places])

    def test_neovim_explains_fixes_completes_and_follows_a_name(self):
        commit(self.project)
        output = run("nvim", "--headless", "-u", CHECKOUT / "editors/neovim.lua", "-i", "NONE", "-n", "-l",
                     Path(__file__).with_name("neovim_session.lua"), REVIEWER, self.folder / "managed",
                     cwd=self.project, PATH=path_with_binary())
        for expected in ("model-invalid at 4:7", "page: # model-invalid", "Bash(command *)", "definition: name: reviewer"):
            self.assertIn(expected, output)
        self.assertEqual((self.project / REVIEWER).read_text(), agent("tools: Read\nmodel: sonnet"))
