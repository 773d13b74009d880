// The state of each part: the servers, the consumers, the receivers and the outboxes.

import { h } from "../dom.js";
import { count, duration, fromNow } from "../format.js";
import { badge, card, facts, isolated, lines } from "../parts/blocks.js";
import { phraseOr, t } from "../text/index.js";
import { backlogLink } from "./overview-verdict.js";

/** @import { Child } from "../dom.js" */
/** @import { ServiceStatus } from "../contract.js" */

/** @param {ServiceStatus} status @param {number | null | undefined} letters @returns {HTMLElement} */
export function system({ database, broker, timer }, letters) {
  const brokerTone = broker.state === "connected" ? "good" : broker.state === "away" ? "bad" : "plain";
  const list = facts([
    [
      database.kind === "sqlite" ? "SQLite" : "PostgreSQL",
      database.ok ? badge("good", t("part.connected")) : badge("bad", t("part.away")),
    ],
    [t("part.broker"), badge(brokerTone, phraseOr(`part.${broker.state}`, broker.state))],
    [t("part.timer"), phraseOr(`timer.${timer}`, timer)],
    [t("part.deadLetters"), broker.state === "connected" && letters != null && count(letters)],
  ]);
  return card(t("overview.system"), list);
}

/** @param {ServiceStatus} status @returns {HTMLElement} */
export function consumers(status) {
  const rows = status.consumers
    .toSorted((a, b) => Number(b.alive) - Number(a.alive))
    .map((consumer) => {
      const { id, name, version, alive, broker, sent, inFlight, seenTime } = consumer;
      const work = alive ? t("consumer.work", { sent, inFlight }) : t("consumer.seen", { when: fromNow(seenTime) });
      const state = !alive
        ? badge("bad", t("consumer.silent"))
        : broker === "away"
          ? badge("warn", t("consumer.noBroker"))
          : badge("good", t("consumer.alive"));
      return h("li", { "data-key": id }, lines(isolated(name), work, version !== status.version && version), state);
    });
  const none = h("p", { class: "none" }, t(status.database.ok ? "consumer.none" : "verdict.noDatabase"));
  return card(t("overview.consumers"), rows.length ? h("ul", { class: "rows" }, rows) : none);
}

/** @param {ServiceStatus} status @returns {Child} Those for which something waits, each once, with the worst of its states. */
export function receivers({ paused, overdue, retrying }) {
  const held = (paused?.items ?? []).map((pause) => {
    const state = pause.downSince
      ? badge("bad", t("receiver.down", { when: fromNow(pause.downSince) }))
      : badge("warn", t("receiver.paused", { when: fromNow(pause.pausedUntil ?? "") }));
    return { ...pause, state };
  });
  const waiting = [...(overdue?.backlogs ?? []), ...(retrying?.backlogs ?? [])].map((backlog) => ({
    ...backlog,
    state: badge("warn", t(backlog.waitingFor ? `waiting.${backlog.waitingFor}` : "status.overdue")),
  }));
  const isNotHeld = (/** @type {(typeof waiting)[number]} */ backlog) =>
    !held.some((pause) => backlogLink(pause) === backlogLink(backlog));
  const rows = [...held, ...waiting.filter(isNotHeld)].map((receiver) => {
    const name = h("a", { href: backlogLink(receiver) }, receiver.host ?? receiver.channel);
    return h(
      "li",
      {},
      lines(name, receiver.app, t("receiver.waiting", { n: receiver.count }), receiver.cause),
      receiver.state,
    );
  });
  const more = (overdue?.moreBacklogs ?? 0) + (retrying?.moreBacklogs ?? 0);
  const aside = more > 0 && h("span", { class: "muted" }, t("receiver.more", { n: more }));
  return rows.length > 0 && card(t("overview.receivers"), h("ul", { class: "rows receivers" }, rows), aside);
}

/** @param {ServiceStatus} status @returns {Child} */
export function outboxes({ sources }) {
  const rows = sources.map(({ name, state, waiting, oldestMs, refused }) => {
    const about = lines(
      isolated(name),
      waiting != null && t("receiver.waiting", { n: waiting }),
      waiting ? t("source.oldest", { oldest: duration(oldestMs ?? 0) }) : null,
      refused ? t("source.refused", { n: refused }) : null,
    );
    return h(
      "li",
      {},
      about,
      badge(state !== "working" ? "bad" : refused ? "warn" : "good", phraseOr(`source.${state}`, state)),
    );
  });
  return rows.length > 0 && card(t("overview.outboxes"), h("ul", { class: "rows outboxes" }, rows));
}
