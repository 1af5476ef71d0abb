// Line icons on a 24-unit grid. Each state has a shape of its own, for those who cannot see colour.

import { h } from "./dom.js";

const RING = "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16";
const DIAMOND = "M12 4.5l7.5 7.5-7.5 7.5-7.5-7.5z";

/** @type {Record<string, string>} */
const PATHS = {
  waiting: DIAMOND,
  next_step: DIAMOND,
  working: "M12 4a8 8 0 1 1-8 8",
  retrying: "M19 12a7 7 0 1 1-2.5-5.4M17.5 3v4.5H13",
  queued: `${RING}M12 8v4l2.5 2`,
  blocked: "M9 6v12M15 6v12",
  unknown: "M6 12h.01M12 12h.01M18 12h.01",
  done: "M5 12.5l4.5 4.5L19 7.5",
  unfinished: "M12 5v9m0 4.5v.5",
  idle: RING,
  failed: "M6.5 6.5l11 11m0-11l-11 11",
  stopped: "M7 7h10v10H7z",
  asleep: "M19.5 14A8 8 0 0 1 10 4.5a8 8 0 1 0 9.5 9.5z",
  unreachable: `${RING}M6.5 17.5l11-11`,
  stalled: "M7 4.5h10L7 19.5h10z",
  back: "M14.5 5l-7 7 7 7",
  forward: "M9.5 6l6 6-6 6",
  plus: "M12 5v14M5 12h14",
  up: "M12 19V5m-6 6l6-6 6 6",
  down: "M12 5v14m-6-6l6 6 6-6",
  left: "M19 12H5m6-6l-6 6 6 6",
  right: "M5 12h14m-6-6l6 6-6 6",
  more: "M5 11.5v1M12 11.5v1M19 11.5v1",
  settings: "M4 8h9m4 0h3M4 16h3m4 0h9M15 5.5v5M9 13.5v5",
  bell: "M5 17h14l-1.5-3v-3.5a5.5 5.5 0 0 0-11 0V14zM10.5 20.5h3",
  image: "M4 5.5h16v13H4zM4 16l5-5 4.5 4.5 2.5-2.5 4 4M15.5 9.5h.01",
  inbox: "M4 13l2.5-7.5h11L20 13v5.5H4zm0 0h4.5l1 2.5h5l1-2.5H20",
};

/** @param {string} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  const path = svg.appendChild(document.createElementNS(space, "path"));
  path.setAttribute("d", PATHS[name] ?? RING);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", "icon");
  svg.dataset.icon = name;
  return svg;
}

/** @param {string} name @param {string} label @param {() => unknown} onclick */
export function iconButton(name, label, onclick) {
  return h("button", { type: "button", class: "round", "aria-label": label, onclick }, icon(name));
}
