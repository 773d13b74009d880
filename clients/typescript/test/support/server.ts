// Starts the real binary, on a database of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const ADMIN_KEY = "the-admin-key-of-the-typescript-tests";

export interface Server {
  url: string;
  stop(): Promise<void>;
}

/** It inherits no variable, so the settings of the person who runs the tests play no part. */
export async function startServer(flags: string[] = []): Promise<Server> {
  const { PUNCTUAL_BIN, INIT_CWD = "." } = process.env;
  if (!PUNCTUAL_BIN) throw new Error("set PUNCTUAL_BIN to the punctual binary, such as target/debug/punctual");
  const folder = await mkdtemp(join(tmpdir(), "punctual-client-"));
  await writeFile(join(folder, "punctual.toml"), '[channels.inbox]\nkind = "inbox"\n');
  const all = { ADMIN_KEY, TIME_ZONE: "America/New_York", WEBHOOK_ALLOW: "127.0.0.1" };
  const env = Object.fromEntries(Object.entries(all).map(([name, value]) => [`PUNCTUAL_${name}`, value]));
  // npm runs a script in its package's folder, and a relative path is meant from where npm was called.
  const binary = resolve(INIT_CWD, PUNCTUAL_BIN);
  const child = spawn(binary, ["serve", "--listen", "127.0.0.1:0", ...flags], {
    cwd: folder,
    env: { ...env, TMPDIR: folder },
  });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const closed = once(child, "close").finally(() => rm(folder, { recursive: true }));

  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const ready = new Promise<string>((found) => {
    createInterface(child.stdout).on("line", (line) => {
      const address = line.match(/^\s*address\s+(\S+)/)?.[1];
      if (address) found(address);
    });
  });
  const url = await Promise.race([ready, closed.then(() => undefined)]);
  if (!url) throw new Error(`${binary} ended before it was ready: ${log}`);
  return {
    url,
    async stop() {
      process.off("exit", kill);
      kill();
      await closed;
    },
  };
}
