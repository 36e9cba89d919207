import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { workspace } from "vscode";

export const NAME = "lineup-lint";
const PATIENCE_MS = 60_000;

/** How the settings say to run lineup-lint. */
export interface Program {
  path: string;
  flags: string[];
  /** Relative paths in the flags hang from here. */
  cwd: string;
}

/** A setting with which lineup-lint cannot run. */
export class SettingError extends Error {
  constructor(
    readonly setting: "path" | "flags",
    reason: string,
  ) {
    super(`${NAME}.${setting} is ${JSON.stringify(written(setting))}: ${reason}`);
  }
}

export interface Outcome {
  status: number | undefined;
  stdout: string;
  stderr: string;
}

/** VS Code leaves out an untrusted workspace's value, as package.json asks. */
function written(setting: "path" | "flags"): unknown {
  return workspace.getConfiguration(NAME).get(setting);
}

/** Nothing is looked for in an untrusted workspace, as Windows would do by itself in a working directory. */
function trustedRoot(): string | undefined {
  return workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
}

/** VS Code fills in variables for tasks, but not in an extension's settings. */
function expanded(text: string): string {
  return text
    .replace(/(?<=^|^--[a-z-]+=)~(?=[\\/])|\$\{userHome\}/g, () => homedir())
    .replace(/\$\{workspaceFolder\}/g, (variable) => trustedRoot() ?? variable);
}

/** The program that the settings name, or a `SettingError`. */
export function findProgram(): Program {
  const [name, flags] = [expanded(String(written("path"))), written("flags")];
  if (!Array.isArray(flags)) {
    throw new SettingError("flags", "it must be a list");
  }
  const path = candidates(name)
    .flatMap((path) => [path, `${path}.exe`])
    .find(isProgram);
  if (path === undefined) {
    const reason = name === NAME ? "it was not found on the PATH. Install it, or give its path" : "no program was found there";
    throw new SettingError("path", reason);
  }
  return { path, flags: flags.map((flag) => expanded(String(flag))), cwd: trustedRoot() ?? homedir() };
}

/** The same, once it has shown that it can serve. The language client would give no reason for a failure. */
export async function provenProgram(): Promise<Program> {
  const program = findProgram();
  if (!(await run(program, ["--version"])).stdout.startsWith(`${NAME} `)) {
    throw new SettingError("path", `that program is not ${NAME}`);
  }
  const { status, stderr } = await run(program, ["server", ...program.flags]);
  if (status === 2) {
    throw new SettingError("flags", stderr.split("\nUsage:")[0]?.replace(/\s+/g, " ").trim() ?? "");
  }
  return program;
}

export function run(program: Program, words: string[], cwd = program.cwd): Promise<Outcome> {
  return new Promise((done) => {
    const child = execFile(program.path, words, { cwd, timeout: PATIENCE_MS, maxBuffer: Infinity }, (_, stdout, stderr) => {
      done({ status: child.exitCode ?? undefined, stdout, stderr });
    });
    child.stdin?.end();
  });
}

function candidates(name: string): string[] {
  const root = trustedRoot();
  if (isAbsolute(name)) {
    return [name];
  }
  if (/[\\/]/.test(name)) {
    return root === undefined ? [] : [resolve(root, name)];
  }
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
