import * as vscode from "vscode";

import { findProgram, NAME, run } from "./program";

export const OPEN_LINE = `${NAME}.openLine`;
/** A burst of changes, as from a checkout, costs one audit. */
const PAUSE_MS = 400;
const UNWATCHED = /[\\/](\.git|node_modules|target)[\\/]/;

/**
 * The output of `explain` and `audit`, each in a panel of its own. VS Code's Markdown preview would not do: it keeps
 * showing an old text, and the next Markdown file takes its place.
 */
export class Pages {
  private readonly rulePanel = new Panel();
  private readonly auditPanel = new Panel();
  private folder: vscode.WorkspaceFolder | undefined;
  private timer: NodeJS.Timeout | undefined;
  private watcher: vscode.FileSystemWatcher | undefined;

  async showRule(rule: string): Promise<void> {
    this.rulePanel.reveal(rule);
    await this.rulePanel.fill(() => output(["explain", "--", rule]));
  }

  async showAudit(): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    this.folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
    if (this.folder === undefined) {
      return;
    }
    this.auditPanel.reveal(`Audit of ${this.folder.name}`);
    // A hook's script can be anywhere, so any file may change the answer.
    this.watcher ??= vscode.workspace.createFileSystemWatcher("**");
    const changed = (file: vscode.Uri): void => {
      if (!UNWATCHED.test(`/${vscode.workspace.asRelativePath(file)}`)) {
        this.refreshSoon();
      }
    };
    const listeners = [this.watcher.onDidChange(changed), this.watcher.onDidCreate(changed), this.watcher.onDidDelete(changed)];
    this.auditPanel.own([...listeners, vscode.window.onDidChangeWindowState(this.refreshSoon.bind(this))]);
    await this.refresh();
  }

  refreshSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), PAUSE_MS);
  }

  async openLine(path: string, line: number): Promise<void> {
    if (this.folder !== undefined) {
      const selection = new vscode.Range(line - 1, 0, line - 1, 0);
      await vscode.window.showTextDocument(vscode.Uri.joinPath(this.folder.uri, path), { selection, viewColumn: vscode.ViewColumn.One });
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.watcher?.dispose();
  }

  private refresh(): Promise<void> {
    return this.auditPanel.fill(async () => withLinks(await output(["audit", "--format=markdown", "--matrix"], this.folder)));
  }
}

/** A webview without scripts, which shows rendered Markdown. */
class Panel {
  private panel: vscode.WebviewPanel | undefined;
  private owned: vscode.Disposable[] = [];
  private latest = 0;

  reveal(title: string): void {
    if (this.panel === undefined) {
      this.panel = vscode.window.createWebviewPanel(NAME, title, vscode.ViewColumn.Beside, { enableCommandUris: [OPEN_LINE] });
      this.panel.onDidDispose(() => {
        this.panel = undefined;
        this.own([]);
      });
    }
    this.panel.title = title;
    this.panel.reveal();
  }

  /** These replace the earlier ones, and last until the panel is closed. */
  own(listeners: vscode.Disposable[]): void {
    vscode.Disposable.from(...this.owned).dispose();
    this.owned = listeners;
  }

  async fill(markdown: () => Promise<string>): Promise<void> {
    const [panel, turn] = [this.panel, ++this.latest];
    if (panel === undefined) {
      return;
    }
    const body = await vscode.commands.executeCommand<string>("markdown.api.render", await markdown());
    if (turn === this.latest && panel === this.panel) {
      const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`;
      const style = "<style>body { line-height: 1.5 } td, th { padding: 2px 12px 2px 0; text-align: left }</style>";
      panel.webview.html = `<!DOCTYPE html><html><head>${policy}${style}</head><body>${body}</body></html>`;
    }
  }
}

/** What the program prints, or why it cannot run. */
async function output(words: string[], folder?: vscode.WorkspaceFolder): Promise<string> {
  let complaint: string;
  try {
    const program = findProgram();
    // A server takes this one flag more than `audit` does.
    const flags = folder === undefined ? [] : program.flags.filter((flag) => flag !== "--all-scopes");
    const { status, stdout, stderr } = await run(program, [...words, ...flags], folder?.uri.fsPath);
    if (status === 0) {
      return stdout;
    }
    complaint = stderr;
  } catch (error) {
    complaint = error instanceof Error ? error.message : String(error);
  }
  // Indented, the complaint stays plain text.
  return `# ${NAME} failed\n\n${complaint.replace(/^/gm, "    ")}`;
}

/** Each cause starts with `path:line`, which becomes a link. */
function withLinks(markdown: string): string {
  return markdown.replace(/^- `([^`]+):(\d+)`/gm, (_, path: string, line: string) => {
    const words = encodeURIComponent(JSON.stringify([path, Number(line)])).replace(/[()]/g, (mark) => (mark === "(" ? "%28" : "%29"));
    return `- [\`${path}:${line}\`](command:${OPEN_LINE}?${words})`;
  });
}
