import * as vscode from "vscode";

import { findProgram, NAME, run } from "./program";

/** The output of `explain` and `audit`, as Markdown documents that exist only in the editor. */
export class Pages implements vscode.TextDocumentContentProvider {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;

  static ofRule(rule: string): vscode.Uri {
    return vscode.Uri.from({ scheme: NAME, path: `/rules/${rule}.md` });
  }

  async show(page: vscode.Uri): Promise<void> {
    this.changes.fire(page);
    await vscode.commands.executeCommand("markdown.showPreview", page);
  }

  async showAudit(): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
    if (folder !== undefined) {
      await this.show(vscode.Uri.from({ scheme: NAME, path: "/audit.md", query: String(folder.index) }));
    }
  }

  async provideTextDocumentContent(page: vscode.Uri): Promise<string> {
    const program = findProgram();
    const rule = /^\/rules\/([a-z][a-z-]*)\.md$/.exec(page.path)?.[1];
    const folder = vscode.workspace.workspaceFolders?.[Number(page.query)]?.uri.fsPath;
    // A server takes this one flag more than `audit` does.
    const flags = program.flags.filter((flag) => flag !== "--all-scopes");
    const { status, stdout, stderr } = await (rule === undefined
      ? run(program, ["audit", "--format=markdown", ...flags], folder)
      : run(program, ["explain", rule]));
    // Indented, the program's complaint stays plain text.
    return status === 0 ? stdout : `# ${NAME} failed\n\n${stderr.replace(/^/gm, "    ")}`;
  }
}
