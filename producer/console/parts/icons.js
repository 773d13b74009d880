// Line icons on a 24 × 24 grid. Each is a decoration: the words beside it carry the meaning.

import { svg } from "../dom.js";

const RING = "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0";
const PATHS = {
  alert: "M12 4 21.5 20h-19zM12 10.5v4M12 17.2v.1",
  back: "m14 6-6 6 6 6",
  bell: "M6 10a6 6 0 0 1 12 0v4l2 3.5H4L6 14zM10 21h4",
  book: "M5 19.5v-14A2.5 2.5 0 0 1 7.5 3H19v14H7.5a2 2 0 0 0 0 4H19M9 7.5h6",
  check: "m5.5 12.5 4.5 4.5 8.5-9.5",
  clock: `${RING}M12 7.5V12l3 2`,
  cross: "m7 7 10 10M17 7 7 17",
  exit: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  flag: "M5 21V4h14l-3 4.5 3 4.5H5",
  globe: `${RING}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  key: "M3.5 15.5a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0M11.2 12.3 20 3.5M16.5 7l3 3",
  page: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4",
  person: "M8 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M4.5 21a7.5 6.5 0 0 1 15 0",
  plus: "M12 5v14M5 12h14",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  repeat: "M4 11V7h15l-3-3M20 13v4H5l3 3",
  retry: "M19.5 13A7.5 7.5 0 1 1 17 6.4L19.5 9M19.5 4v5h-5",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 0 0-13 0M15.5 15.5 20 20",
  send: "M21 3 3 10.5l7.5 3 3 7.5zM10.5 13.5 21 3",
  theme: `${RING}M12 3v18M12 8l5-3M12 13l8-4.5M12 18l8.5-5`,
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name @returns {SVGElement} */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
