import { writeFile } from "node:fs/promises";
import { generateSchema, SCHEMA_FILE } from "./support/schema.js";

await writeFile(SCHEMA_FILE, await generateSchema());
