// Says when a notification would go, from the answer to a dry run.

import { fromNow, zonedTime } from "../format.js";
import { t } from "../text/index.js";

/** @import { Notification } from "../contract.js" */
/** @import { Forecast } from "./forecast.js" */

/** @param {Notification} row @param {string} now @param {string} [zone] In which to show its times. @returns {Forecast} */
export function timingForecast({ nextAttemptTime: next, triggerTime, expireTime, waitingFor }, now, zone) {
  if (!next || (expireTime && expireTime < now)) return { preview: null, warning: t("new.wouldExpire") };
  const held = waitingFor && waitingFor !== "window" && waitingFor !== "retry" && t(`why.${waitingFor}`);
  if (triggerTime < now && Date.parse(next) <= Date.parse(now) + 1000) {
    return { preview: held, warning: t("new.past", { time: zonedTime(triggerTime, zone) }) };
  }
  const words = t(waitingFor === "window" ? "new.heldUntil" : "new.goesAt", {
    time: zonedTime(next, zone),
    when: fromNow(next),
  });
  return { preview: held ? `${words} ${held}` : words };
}
