import * as vscode from "vscode";
import { LanguageClient, type LanguageClientOptions, State } from "vscode-languageclient/node";

import type { Pages } from "./pages";
import { NAME, provenProgram, SettingError } from "./program";

/** Where agents, skills and settings are kept, in a project or in a plugin. */
export const SELECTOR = [
  "**/{.claude,.claude-plugin,.lineup}/**",
  "**/{agents,commands}/**/*.md",
  "**/.github/workflows/*.{yml,yaml}",
  "**/{SKILL.md,hooks.json,.mcp.json,lineup-lint.toml}",
].map((pattern) => ({ scheme: "file", pattern }));

const MATCHER_MS = 1000;

/** The language server, and the status item that says whether it runs. */
export class Server {
  private client: LanguageClient | undefined;
  private lastStep: Promise<void> | undefined;
  private closeNotice: (() => void) | undefined;
  readonly status = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  readonly log = vscode.window.createOutputChannel(NAME);

  constructor(private readonly pages: Pages) {
    this.status.name = NAME;
  }

  /** Whether anything here has called for it yet. */
  get isWanted(): boolean {
    return this.lastStep !== undefined;
  }

  /** Restarts wait for each other, so that two servers never run. */
  restart(): Promise<void> {
    this.lastStep = (this.lastStep ?? Promise.resolve())
      .then(() => this.start())
      .catch(this.report.bind(this));
    return this.lastStep;
  }

  /** A task with the problem matcher clears the findings that it does not print, notes for example. */
  restoreFindings(): void {
    const restore = (): void => {
      const collection = this.client?.diagnostics;
      const all: [vscode.Uri, readonly vscode.Diagnostic[]][] = [];
      collection?.forEach((file, findings) => all.push([file, findings]));
      all.forEach(([file, findings]) => collection?.set(file, findings));
    };
    restore();
    // The matcher may finish after the task has.
    setTimeout(restore, MATCHER_MS);
  }

  async stop(): Promise<void> {
    const running = this.client;
    this.client = undefined;
    // A client that never started, or has crashed, refuses to stop.
    await running?.dispose().catch(() => undefined);
  }

  private async start(): Promise<void> {
    this.closeNotice?.();
    await this.stop();
    const { path, flags, cwd } = await provenProgram();
    const client = new LanguageClient(NAME, NAME, { command: path, args: ["server", ...flags], options: { cwd } }, this.options());
    client.onDidChangeState(({ newState }) => {
      if (this.client === client && newState !== State.Starting) {
        this.show(newState === State.Running ? undefined : "The server has stopped.");
      }
    });
    this.client = client;
    await client.start();
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: SELECTOR,
      outputChannel: this.log,
      // The problem matcher has this owner too, so a task's findings and the server's replace each other.
      diagnosticCollectionName: NAME,
      middleware: {
        executeCommand: (command, words, next): unknown =>
          command === `${NAME}.explain` ? this.pages.showRule(String(words[0])) : next(command, words),
        // A key such as `tools:` is followed by its values.
        provideCompletionItem: async (document, position, context, token, next): Promise<Awaited<ReturnType<typeof next>>> => {
          const answer = await next(document, position, context, token);
          for (const item of (Array.isArray(answer) ? answer : answer?.items) ?? []) {
            if (item.kind === vscode.CompletionItemKind.Property) {
              item.command = { title: "Show the values", command: "editor.action.triggerSuggest" };
            }
          }
          return answer;
        },
      },
    };
  }

  private show(failure: string | undefined): void {
    this.status.text = failure === undefined ? `$(check) ${NAME}` : `$(error) ${NAME} is off`;
    this.status.tooltip = failure === undefined ? "Running. Click for the audit." : `${failure} Click to restart.`;
    this.status.command = `${NAME}.${failure === undefined ? "audit" : "restart"}`;
    this.status.backgroundColor = failure === undefined ? undefined : new vscode.ThemeColor("statusBarItem.errorBackground");
    this.status.show();
  }

  private report(error: unknown): void {
    // A notification makes a link of `[text](target)`, even one that runs a command.
    const reason = (error instanceof Error ? error.message : String(error)).replace(/\]\(/g, "] (");
    this.log.appendLine(reason);
    this.show(reason);
    // An error message cannot be taken back once the setting is mended, but a progress notice can.
    const setting = error instanceof SettingError ? `${NAME}.${error.setting}` : NAME;
    const link = `[Open Setting](command:workbench.action.openSettings?${encodeURIComponent(JSON.stringify(setting))})`;
    const notice = { location: vscode.ProgressLocation.Notification, title: `${reason} ${link}`, cancellable: true };
    const mended = new Promise<void>((close) => (this.closeNotice = close));
    void vscode.window.withProgress(notice, () => mended);
  }
}
