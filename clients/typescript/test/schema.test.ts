import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { generateSchema, SCHEMA_FILE } from "./support/schema.js";

test("the committed types are those of the binary's OpenAPI document", async () => {
  const generated = (await generateSchema()).split("\n");
  const committed = (await readFile(SCHEMA_FILE, "utf8")).split("\n");
  // Only the first difference is shown, since the whole file would bury the advice.
  const index = (generated.length > committed.length ? generated : committed).findIndex(
    (_, at) => generated[at] !== committed[at],
  );
  assert.equal(
    index,
    -1,
    `line ${index + 1} of clients/typescript/src/schema.ts is\n${committed[index]}\nbut the binary gives\n${generated[index]}\n` +
      "Run `npm run generate` with the same PUNCTUAL_BIN, and commit the result.",
  );
});
