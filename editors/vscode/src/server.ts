import * as vscode from "vscode";
import { LanguageClient, type LanguageClientOptions, State } from "vscode-languageclient/node";

import { Pages } from "./pages";
import { NAME, provenProgram, SettingError } from "./program";

/** Where agents, skills and settings are kept, in a project or in a plugin. */
export const SELECTOR = [
  "**/{.claude,.claude-plugin,.lineup}/**",
  "**/{agents,commands}/**/*.md",
  "**/.github/workflows/*.{yml,yaml}",
  "**/{SKILL.md,hooks.json,.mcp.json,lineup-lint.toml}",
].map((pattern) => ({ scheme: "file", pattern }));

/** The language server, and the status item that says whether it runs. */
export class Server {
  private client: LanguageClient | undefined;
  private lastStep: Promise<void> | undefined;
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
      .catch((error: unknown) => void this.report(error));
    return this.lastStep;
  }

  async stop(): Promise<void> {
    const running = this.client;
    this.client = undefined;
    // A client that never started, or has crashed, refuses to stop.
    await running?.dispose().catch(() => undefined);
  }

  private async start(): Promise<void> {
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
          command === `${NAME}.explain` ? this.pages.show(Pages.ofRule(String(words[0]))) : next(command, words),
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

  private async report(error: unknown): Promise<void> {
    // A notification makes a link of `[text](target)`, even one that runs a command.
    const reason = (error instanceof Error ? error.message : String(error)).replace(/\]\(/g, "] (");
    this.log.appendLine(reason);
    this.show(reason);
    if (await vscode.window.showErrorMessage(reason, "Open Setting")) {
      const setting = error instanceof SettingError ? `${NAME}.${error.setting}` : NAME;
      await vscode.commands.executeCommand("workbench.action.openSettings", setting);
    }
  }
}
