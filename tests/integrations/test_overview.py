"""Renders `agents --format markdown` as GitHub does: Markdown with tables, then Mermaid."""

import json

import browser
from scratch import CHECKOUT, ProjectTest, binary, run

MODULES = CHECKOUT / "target/tools/web/node_modules"
RENDER = """async (text) => {
  document.body.innerHTML = marked.parse(text);
  const source = document.querySelector("code.language-mermaid");
  source.parentElement.outerHTML = (await mermaid.render("graph", source.textContent)).svg;
}"""


class Overview(ProjectTest):
    def add(self, number, name, tools):
        self.write(f".claude/agents/{number}.md", f"---\nname: {json.dumps(name)}\ndescription: d\ntools: {tools}\n---\nDo.\n")

    def render(self, page):
        self.write("lineup-lint.toml", "")
        text = run(binary(), "agents", "--isolated", "--format=markdown", cwd=self.project)
        for script in ("marked/lib/marked.umd.js", "mermaid/dist/mermaid.min.js"):
            page.add_script_tag(path=MODULES / script)
        page.evaluate(RENDER, text)

    def test_names_stay_text_and_an_escalation_is_marked(self):
        names = ['<img src=x onerror="ran=1">', 'a"] --> b["c', "**bold** | [x](y)", "end", "$$x^2$$ #35; 1. 名前"]
        for number, name in enumerate(names):
            self.add(number, name, "Read")
        self.add("router", "router", "Read, Agent")
        with browser.page() as page:
            self.render(page)
            labels, words = page.locator("svg .node").all_text_contents(), page.locator("body").text_content()
            for name in names:
                self.assertTrue(any(label.startswith(name) for label in labels), f"{name} in {labels}")
                self.assertGreaterEqual(words.count(name), 2)
            self.assertEqual(page.locator("img, a, svg strong, .katex").count(), 0)
            self.assertIn("gains write, shell, web, mcp", page.locator("svg .edgeLabel").all_text_contents())
            self.assertGreater(page.locator("svg .edge-thickness-thick.flowchart-link").count(), 0)

    def test_two_hundred_agents_fit_a_screen(self):
        lists = ["Read", "Read, Write", "Read, Bash", "Read, Agent", '"*"']
        for number in range(200):
            self.add(number, f"agent-{number}", lists[number % len(lists)])
        with browser.page() as page:
            self.render(page)
            self.assertLess(page.locator("tbody tr").count(), 12)
            self.assertLess(page.locator("svg .node").count(), 14)
            self.assertIn("agent-199", page.locator("body").text_content())
