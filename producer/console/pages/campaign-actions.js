// The changes that apply to a whole group.

import { appOf, call, EMPTY } from "../api.js";
import { h } from "../dom.js";
import { zonedTime } from "../format.js";
import { headline } from "../parts/blocks.js";
import { actionButton } from "../parts/dialog.js";
import { pick } from "../parts/entries.js";
import { field, input } from "../parts/fields.js";
import { wordingFields } from "../parts/message-fields.js";
import { retried, withDoubts } from "../parts/outcome.js";
import { FieldError } from "../problems.js";
import { t } from "../text/index.js";

/** @import { Options, Query } from "../api.js" */
/** @import { Child } from "../dom.js" */
/** @import { Affected, Group, ListedGroup, Notification, Page, Schedule, Status } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */
/** @typedef {Group & Pick<ListedGroup, "app" | "owner"> & {feeders: Schedule[]}} Campaign */

const WORDS = /** @type {const} */ (["title", "content", "template", "data"]);

/** A card with no owner is of the app's own group alone. @param {Pick<ListedGroup, "app" | "owner">} group @returns {Query} */
export function scopeOf(group) {
  return { app: appOf(group), owner: group.owner ?? EMPTY };
}

/** @param {Campaign} campaign @param {Status[]} statuses @returns {number} */
export function countOf({ counts }, ...statuses) {
  return statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);
}

/** @param {Campaign} campaign @param {string} verb @param {Options} [options] @returns {Promise<any>} */
function post(campaign, verb, options) {
  return call("POST", ["groups", campaign.group, verb], {
    ...options,
    query: { ...scopeOf(campaign), ...options?.query },
  });
}

/** @param {Campaign} campaign @param {object} json @returns {Promise<Affected>} */
function patch(campaign, json) {
  return call("PATCH", ["groups", campaign.group], { query: scopeOf(campaign), json });
}

/** Resume asks first, so that a second click on Pause does not undo the first. @param {Campaign} campaign @param {() => unknown} after @returns {Child} */
export function campaignActions(campaign, after) {
  /** @param {"resume" | "retry" | "correct" | "pace" | "shift" | "cancel"} verb @param {(campaign: Campaign) => Question | Promise<Question>} question @returns {HTMLElement} */
  const button = (verb, question) => actionButton(verb, t(`campaigns.${verb}`), () => question(campaign), after);
  const pause = async () => {
    const n = countOf(await post(campaign, "pause"), "SENDING");
    return withDoubts(t("schedules.pauseDone"), n > 0 && t("campaigns.stillSending", { n }));
  };
  const isRunning = countOf(campaign, "PENDING", "SENDING") + campaign.feeders.length > 0;
  return [
    campaign.paused ? button("resume", resume) : isRunning && actionButton("pause", t("schedules.pause"), pause, after),
    countOf(campaign, "FAILED") > 0 && button("retry", retry),
    countOf(campaign, "PENDING", "FAILED") > 0 && button("correct", correct),
    (isRunning || campaign.rate) && button("pace", pace),
    countOf(campaign, "PENDING") > 0 && button("shift", shift),
    countOf(campaign, "PENDING", "SENDING", "FAILED") > 0 && button("cancel", cancel),
  ];
}

/** @param {Campaign} campaign @returns {Question} */
function resume(campaign) {
  return {
    title: t("campaigns.resumeQuestion", { group: campaign.group }),
    fields: h("p", {}, t("campaigns.resumeText")),
    submit: () => post(campaign, "resume").then(() => ({ text: t("schedules.resumeDone") })),
  };
}

/** @param {Campaign} campaign @returns {Question} */
function retry(campaign) {
  const n = countOf(campaign, "FAILED");
  return {
    title: t("campaigns.retryQuestion", { n, group: campaign.group }),
    fields: h("p", {}, t("failures.questionText")),
    submit: async ({ idempotencyKey }) => retried(await post(campaign, "retry", { idempotencyKey }), n),
  };
}

/** @param {Campaign} campaign @returns {Promise<Question>} It begins with the words that the first unsent ones all have. */
async function correct(campaign) {
  const { group } = campaign;
  const n = countOf(campaign, "PENDING", "FAILED");
  /** @type {Page<Notification>} */
  const { items } = await call("GET", ["notifications"], {
    query: { ...scopeOf(campaign), group, status: "PENDING,FAILED" },
  });
  const shared = WORDS.filter((name) => new Set(items.map((item) => JSON.stringify(item[name]))).size === 1);
  return {
    title: t("campaigns.correctQuestion", { n, group }),
    fields: [h("p", {}, t("campaigns.correctText")), wordingFields(pick(items[0] ?? {}, ...shared), appOf(campaign))],
    isWide: true,
    isEdit: true,
    foresee: async (_body, _signal, changes) => {
      const personal = WORDS.filter((name) => name in changes && !shared.includes(name)).map((name) =>
        t(`field.${name}`),
      );
      return { preview: null, warning: personal.length > 0 && t("campaigns.differ", { fields: personal.join(", ") }) };
    },
    submit: async ({ changes: { content, template, ...others } }) => {
      // Either of the two replaces the other, and neither can be cleared.
      if ((content === null || template === null) && !content && !template)
        throw new FieldError("content", t("campaigns.needsWords"));
      const { affected, uncertain } = await patch(campaign, {
        ...others,
        content: content ?? undefined,
        template: template ?? undefined,
      });
      return withDoubts(
        t("campaigns.corrected", { n: affected }),
        uncertain && t("campaigns.oldWords", { n: uncertain }),
      );
    },
  };
}

/** @param {Campaign} campaign @returns {Question} */
function pace(campaign) {
  return {
    title: t("campaigns.paceQuestion", { group: campaign.group }),
    fields: field(t("field.rate"), input("rate", { value: campaign.rate }), t("campaigns.rateHint")),
    confirm: t("form.save"),
    isEdit: true,
    submit: ({ changes }) => patch(campaign, changes).then(() => ({ text: t("form.saved") })),
  };
}

/** @param {Campaign} campaign @returns {Question} */
function shift(campaign) {
  return {
    title: t("campaigns.shiftQuestion", { n: countOf(campaign, "PENDING"), group: campaign.group }),
    fields: field(t("campaigns.by"), input("by", { required: true }), t("campaigns.byHint")),
    foresee: async (json, signal) => {
      if (!json.by) return null;
      /** @type {Affected} */
      const {
        firstTriggerTime: first,
        lastTriggerTime: last,
        past,
      } = await post(campaign, "shift", { query: { dryRun: true }, json, signal });
      const preview = first && last && t("form.span", { first: zonedTime(first), last: zonedTime(last) });
      return { preview, warning: past ? t("form.past", { n: past }) : false };
    },
    submit: async ({ body: json, idempotencyKey }) => {
      const { affected } = await post(campaign, "shift", { json, idempotencyKey });
      return { text: t("campaigns.moved", { n: affected }) };
    },
  };
}

/** @param {Campaign} campaign @returns {Question} */
function cancel(campaign) {
  const names = campaign.feeders.map((schedule) => `“${headline(schedule)}”`).join(", ");
  const fed = names && t("campaigns.fed", { n: campaign.feeders.length, names });
  return {
    title: t("campaigns.cancelQuestion", {
      n: countOf(campaign, "PENDING", "SENDING", "FAILED"),
      group: campaign.group,
    }),
    fields: [h("p", {}, t("campaigns.cancelText")), fed && h("p", { class: "notice warn" }, fed)],
    isDangerous: true,
    submit: async ({ idempotencyKey }) => {
      /** @type {Affected} */
      const { affected, uncertain, schedules } = await post(campaign, "cancel", { idempotencyKey });
      const sure = affected || !uncertain ? t("campaigns.cancelled", { n: affected }) : "";
      return withDoubts(sure, uncertain && t("campaigns.stopped", { n: uncertain }), schedules && fed);
    },
  };
}
