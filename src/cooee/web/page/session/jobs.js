// A session's jobs, with the output of the one that is open.

/** @import { Job } from "../net/records.js" */

import { call, gathered, Unreachable, write } from "../net/api.js";
import { mayWrite } from "../net/store.js";
import { arrange, button, following, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notices.js";
import { age, dotted, oneLine, reason } from "../ui/text.js";

const WHILE_RUNNING = 1000; // output raises no event
const TAIL_BYTES = 16 * 1024;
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
  output = h("pre", { class: "output", tabindex: 0 });
  element = h(
    "details",
    { class: "job", name: "job" },
    h("summary", "", this.#glyph, this.#command, this.#facts),
    this.output,
    this.#stop,
  );
  #id = "";

  /** @param {Job} job */
  update(job) {
    this.#id = job.id;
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
    this.#views = new Map();
    for (const job of jobs) {
      const view = known.get(job.id) ?? new JobView();
      if (!known.size && job === jobs[0]) view.element.open = true;
      view.update(job);
      this.#views.set(job.id, view);
    }
    const elements = [...this.#views.values()].map((view) => view.element);
    arrange(this.#list, elements);
    say(this.#note, jobs.length ? "" : "No jobs. Commands that run in the background show here.");
    for (const [job, { element, output }] of this.#views) {
      if (!element.open) continue;
      const { text, state } = await call("process/tail", { job, bytes: TAIL_BYTES });
      following(output, () => say(output, text.trimEnd() || "No output."));
      clearTimeout(this.#timer);
      if (state === "running") this.#timer = setTimeout(this.fetch, WHILE_RUNNING);
    }
  }
}
