// Turns the binary's OpenAPI document into the text of src/schema.ts.

import openapiTS, { astToString } from "openapi-typescript";
import { startServer } from "./server.js";

export const SCHEMA_FILE = new URL("../../src/schema.ts", import.meta.url);

const HEADER = "// Generated from punctual's OpenAPI document by `npm run generate`. Do not edit it.\n\n";

/** A sandbox is asked, since its document has every route of a server, and its own as well. */
export async function generateSchema(): Promise<string> {
  const server = await startServer(["--sandbox"]);
  try {
    const document = await (await fetch(`${server.url}/openapi.json`)).json();
    dropErrorResponses(document);
    return HEADER + astToString(await openapiTS(document, { emptyObjectsUnknown: true, defaultNonNullable: false }));
  } finally {
    await server.stop();
  }
}

/** The client throws these and never returns them. Listed for each route, they would be half of the file. */
function dropErrorResponses(document: { paths: Record<string, Record<string, { responses: object }>> }): void {
  for (const operation of Object.values(document.paths).flatMap((methods) => Object.values(methods))) {
    operation.responses = Object.fromEntries(
      Object.entries(operation.responses).filter(([status]) => Number(status) < 400),
    );
  }
}
