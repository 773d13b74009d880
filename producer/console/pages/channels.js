// The channels that an app can use: their test, and the settings of its own.

import { call, session } from "../api.js";
import { h } from "../dom.js";
import { badge, isolated, lines, pageHeader, sheet, table } from "../parts/blocks.js";
import { advice } from "../parts/causes.js";
import { appChoice, suggestions } from "../parts/choices.js";
import { actionButton } from "../parts/dialog.js";
import { field, input, jsonInput, row, textarea } from "../parts/fields.js";
import { listing } from "../parts/listing.js";
import { refuseIfTaken } from "../parts/naming.js";
import { FieldError } from "../problems.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Json, ListedChannel, Page, TrialResult } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */

const KINDS =
  "webhook email slack telegram dingtalk feishu wecom fcm apns webpush twilio aliyun_sms tencent_sms amqp http inbox log";

/** @param {Visit} visit @returns {Child} */
export function channels(visit) {
  const choice = appChoice(visit.query.get("app"));
  /** @param {Page<ListedChannel>} page @param {Json} filters @returns {Child} */
  const draw = ({ items }, { app }) => {
    const headings = [t("field.name"), t("channels.limits"), t("channels.whose"), t("field.actions")];
    return sheet(
      table(
        "channels",
        headings,
        items.map((channel) => channelRow(channel, app, list.refresh)),
      ),
    );
  };
  const list = listing(visit, {
    filters: choice.field,
    load: (query) => call("GET", ["channels"], { query, signal: visit.signal }),
    draw,
  });
  const add = actionButton("new", t("channels.new"), () => settings({}, choice.control?.value ?? null), list.refresh);
  return [pageHeader(t("channels.title"), t("channels.about"), add), list.element];
}

/** @param {ListedChannel} channel @param {string | null} app @param {() => unknown} after @returns {[string, ...Child[]]} */
function channelRow({ name, kind, own, limits: { rate, concurrency } }, app, after) {
  const path = ["channels", name];
  /** @returns {Question} */
  const removal = () => ({
    title: t("form.deleteQuestion", { name }),
    fields: null,
    isDangerous: true,
    submit: () => call("DELETE", path, { query: { app } }).then(() => ({ text: t("form.deleted") })),
  });
  const actions = [
    (own || session.isAdmin) && actionButton("test", t("channels.test"), () => trial(name, app), after),
    own &&
      actionButton(
        "edit",
        t("form.edit"),
        async () => settings(await call("GET", path, { query: { app } }), app),
        after,
      ),
    own && actionButton("delete", t("form.delete"), removal, after),
  ];
  const limits = [rate, concurrency && t("channels.atOnce", { n: concurrency })].filter(Boolean).join(" · ");
  return [
    name,
    lines(h("b", {}, name), kind),
    limits || h("span", { class: "muted" }, t("channels.noLimits")),
    kind === "unusable" ? badge("bad", t("channels.unusable")) : t(own ? "channels.own" : "channels.shared"),
    h("div", { class: "actions" }, actions),
  ];
}

/** @param {string} name @param {string | null} app @returns {Question} */
function trial(name, app) {
  return {
    title: t("channels.testQuestion", { name }),
    fields: [
      field(t("field.to"), input("to"), t("channels.toHint")),
      field(t("field.content"), textarea("content", t("channels.testContent"), { rows: 2 })),
    ],
    confirm: t("channels.send"),
    submit: async ({ body: json, idempotencyKey }) => {
      /** @type {TrialResult} */
      const { error, providerId } = await call("POST", ["channels", name, "test"], {
        query: { app },
        json,
        idempotencyKey,
      });
      if (!error) return { text: [t("channels.accepted"), providerId && [" ", h("code", {}, providerId)]] };
      const doubt = error.outcome === "unknown" && [" ", t("story.mayHaveArrived")];
      return {
        text: [
          t("channels.refused"),
          " ",
          advice(error.code),
          doubt,
          h("p", {}, h("code", {}, error.code), " ", isolated(error.message)),
        ],
        tone: "bad",
      };
    },
  };
}

/** @param {Json} channel As the API shows it, or empty for a new one. @param {string | null} app @returns {Question} */
function settings({ name, kind, hidden = [], limits: _limits, own: _own, updateTime: _time, ...shown }, app) {
  const keys = jsonInput("settings", name ? shown : null, '{"url": "https://shop.example.com/hook", "rate": "50/s"}');
  keys.rows = 8;
  return {
    title: name ?? t("channels.new"),
    fields: [
      row(
        !name && field(t("field.name"), input("name", { required: true })),
        field(t("channels.kind"), input("kind", { required: true, value: kind ?? "webhook", list: "kinds" })),
      ),
      suggestions("kinds", Promise.resolve(KINDS.split(" "))),
      field(t("channels.settings"), keys, t("channels.settingsHint")),
      hidden.length > 0 && h("p", { class: "notice info" }, t("channels.secrets", { keys: hidden.join(", ") })),
    ],
    confirm: t("form.save"),
    isWide: true,
    isEdit: Boolean(name),
    submit: async ({ body, isRepeat }) => {
      // A PUT would drop a secret that it is not given, and some are optional.
      const dropped = hidden.filter((/** @type {string} */ key) => body.settings?.[key] === undefined);
      if (dropped.length) throw new FieldError("settings", t("channels.secrets", { keys: dropped.join(", ") }));
      if (!name && !isRepeat) await refuseIfTaken("channels", "name", body.name, app);
      const given = Object.entries({ ...body.settings, kind: body.kind }).filter(([, value]) => value !== null);
      await call("PUT", ["channels", name ?? body.name], { query: { app }, json: Object.fromEntries(given) });
      return { text: t("form.saved") };
    },
  };
}
