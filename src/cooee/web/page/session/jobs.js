// A session's jobs, with the output of the one that is open.

/** @import { Job } from "../net/records.js" */

import { call, gathered, Unreachable, write } from "../net/api.js";
import { mayWrite } from "../net/store.js";
import { arrange, button, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notices.js";
import { age, dotted, oneLine, reason } from "../ui/text.js";
import { Output } from "./output.js";

const WHILE_RUNNING = 1000; // output raises no event
const QUIET_FROM = 60;

/** @param {Job} job */
function describe({ state, exit_code, elapsed_seconds, quiet_seconds, deadline, owner }) {
  const took = age(elapsed_seconds);
  if (state !== "running") {
    return `${state}${state === "exited" && exit_code !== null ? ` ${exit_code}` : ""} after ${took}`;
  }
  const left = (deadline ?? 0) - Date.now() / 1000;
  return dotted(
    `running for ${took}`,
    quiet_seconds && quiet_seconds >= QUIET_FROM && `quiet for ${age(quiet_seconds)}`,
    left > 0 && `${owner === "agent" ? "the agent may stop it" : "times out"} in ${age(left)}`,
  );
}

/** @param {Job} job */
function glyph({ state, exit_code }) {
  if (state === "exited") return exit_code ? "failed" : "done";
  return { running: "working", killed: "stopped", lost: "unknown" }[state];
}

class JobView {
  #glyph = h("span");
  #command = h("code");
  #facts = h("small");
  #stop = button("quiet danger", () => this.#kill(), "Stop job");
  #id;

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
    this.output = new Output(id);
    this.element = h(
      "details",
      { class: "job", name: "job" },
      h("summary", "", this.#glyph, this.#command, this.#facts),
      this.#stop, // above the output, which would push it down as it grows
      this.output.element,
    );
  }

  /** @param {Job} job */
  update(job) {
    redraw(this.#glyph, glyph(job), () => [icon(glyph(job))]);
    say(this.#command, oneLine(job.command, 2000));
    say(this.#facts, describe(job));
    this.#stop.hidden = job.state !== "running" || !mayWrite();
  }

  async #kill() {
    this.#stop.disabled = true;
    await write("process/kill", { job: this.#id }).catch((error) => toast(reason(error)));
    this.#stop.disabled = false;
  }
}

export class Jobs {
  #list = h("div");
  #note = h("p", "note");
  element = h(
    "div",
    { class: "jobs", role: "region", "aria-label": "Jobs" },
    this.#list,
    this.#note,
  );
  /** @type {Map<string, JobView>} */
  #views = new Map();
  #timer = 0;
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
    this.#list.addEventListener("toggle", () => this.fetch(), true);
  }

  fetch = gathered(async () => {
    clearTimeout(this.#timer);
    if (document.hidden || !this.element.offsetParent) return;
    try {
      await this.#fetch();
    } catch (error) {
      if (!(error instanceof Unreachable)) say(this.#note, reason(error));
    }
  });

  async #fetch() {
    /** @type {Job[]} */
    const jobs = await call("process/list", { session: this.#session });
    const known = this.#views;
    // Each keeps its place, and a new one goes to the end, since one of them is being read.
    this.#views = new Map([...known].filter(([id]) => jobs.some((job) => job.id === id)));
    for (const job of jobs) {
      const view = known.get(job.id) ?? new JobView(job.id);
      if (!known.size && job === jobs[0]) view.element.open = true;
      view.update(job);
      this.#views.set(job.id, view);
    }
    const elements = [...this.#views.values()].map((view) => view.element);
    arrange(this.#list, elements);
    say(this.#note, jobs.length ? "" : "No jobs. Commands that run in the background show here.");
    for (const { element, output } of this.#views.values()) {
      if (!element.open) continue;
      const runs = await output.update();
      clearTimeout(this.#timer);
      if (runs) this.#timer = setTimeout(this.fetch, WHILE_RUNNING);
    }
  }
}
