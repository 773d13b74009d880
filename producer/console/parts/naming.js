// Guards a new name. A PUT replaces what it finds, so a form for something new looks first.

import { call, noneIfMissing } from "../api.js";
import { FieldError } from "../problems.js";
import { t } from "../text/index.js";

/** @param {string} route @param {string} field @param {string} name @param {string | null} app @returns {Promise<void>} */
export async function refuseIfTaken(route, field, name, app) {
  if (await call("GET", [route, name], { query: { app } }).catch(noneIfMissing))
    throw new FieldError(field, t("form.nameTaken"));
}
