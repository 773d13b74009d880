// Uses the package as its README tells a reader to: from a tarball, outside the checkout.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { eventually, fixture } from "./support/fixture.js";
import { listen } from "./support/loopback.js";
import { ADMIN_KEY, startServer } from "./support/server.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const project = await mkdtemp(join(tmpdir(), "punctual-project-"));
after(() => rm(project, { recursive: true }));

async function run(cwd: string, [program = "", ...flags]: string[], env: Record<string, string> = {}): Promise<string> {
  const running = promisify(execFile)(program, flags, { cwd, env: { ...process.env, ...env } });
  return (await running.catch((error) => assert.fail(`${error.message}${error.stdout}`))).stdout;
}

await run(ROOT, ["npm", "pack", "--workspace", "@punctual/client", "--pack-destination", project]);
const [tarball] = await readdir(project);
await writeFile(join(project, "package.json"), "{}");
await run(project, ["npm", "install", `./${tarball}`, "--prefer-offline", "--no-audit", "--no-fund"]);

const readme = await readFile(join(project, "node_modules/@punctual/client/README.md"), "utf8");
const examples = [...readme.matchAll(/^```js\n(.*?)^```/gms)].map(([, code = ""]) => code);
const FILES = ["remind.mjs", "page.mjs", "receiver.mjs", "trial.mjs"];
assert.equal(examples.length, FILES.length, "each of the README's examples needs a name here");
for (const [index, name] of FILES.entries()) await writeFile(join(project, name), examples[index] ?? "");

const { url, newApp } = await fixture();

test("the README's first example schedules, lists and cancels", async () => {
  const { token } = await newApp();
  const printed = await run(project, [process.execPath, "remind.mjs"], { PUNCTUAL_URL: url, PUNCTUAL_API_KEY: token });
  assert.match(printed, /^order-42 is due at 2\S+Z\norder-42 is CANCELLED\n$/);
});

test("the README's test passes against a sandbox", async () => {
  const sandbox = await startServer(["--sandbox"]);
  const env = { PUNCTUAL_URL: sandbox.url, PUNCTUAL_API_KEY: ADMIN_KEY };
  await assert.doesNotReject(run(project, [process.execPath, "trial.mjs"], env).finally(sandbox.stop));
});

test("the README's receiver takes punctual's webhook, and refuses a forged one", async (t) => {
  const { app } = await newApp();
  process.env.WEBHOOK_SECRET = (await app.api.GET("/api/app")).data?.webhookSecret;
  const log = t.mock.method(console, "log", () => {});
  const { POST } = await import(pathToFileURL(join(project, "receiver.mjs")).href);
  const to: string = await listen(t, async (request, response) => {
    const init = { method: "POST", headers: request.headers, body: request, duplex: "half" };
    response.writeHead((await POST(new Request(to, init as object))).status).end();
  });
  const { id } = await app.notifications.create({ to, content: "Signed", delay: "0s" });
  await eventually("it is sent", async () => (await app.notifications.get(id)).status === "SENT");
  assert.equal((await fetch(to, { method: "POST", body: '{"content": "Forged"}' })).status, 401);
  assert.deepEqual(
    log.mock.calls.map((call) => call.arguments),
    [[id, "Signed"]],
  );
});

test("the README's page bundles for a browser, without the webhook library", async () => {
  const { metafile } = await build({
    absWorkingDir: project,
    entryPoints: ["page.mjs"],
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
  });
  const packages = new Set(
    Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/([^/]+)/)?.[1] ?? []),
  );
  assert.deepEqual([...packages].sort(), ["@punctual", "eventsource-parser", "openapi-fetch"]);
});

test("the installed types accept the README's examples, and refuse mistakes", async () => {
  const usage = `
    import { Punctual } from "@punctual/client";
    const { notifications } = new Punctual({ url: "" });
    interface Order { id: number }
    declare const data: Order;
    const made = await notifications.create({ data, triggerTime: new Date() });
    // @ts-expect-error
    made.status === "DONE";
    // @ts-expect-error
    await notifications.create({ contnet: "" });
    // @ts-expect-error
    for await (const item of notifications.list()) item.contnet;
  `;
  await writeFile(join(project, "usage.mts"), usage);
  const compilerOptions = {
    strict: true,
    checkJs: true,
    noEmit: true,
    module: "nodenext",
    types: ["node"],
    typeRoots: [join(ROOT, "node_modules/@types")],
  };
  await writeFile(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [...FILES, "usage.mts"] }));
  assert.equal(await run(project, [join(ROOT, "node_modules/.bin/tsc")]), "");
});
