// One session: its conversation, change, screen and jobs, and what can be done to it.

/** @import { Row, Session } from "../net/records.js" */
/** @import { WireEvent } from "../net/wire.js" */

import { isAbout, mayWrite } from "../net/store.js";
import { Changes } from "../review/changes.js";
import { button, h, redraw, say } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { replaceHash, sessionUrl, toInbox } from "../ui/route.js";
import { dotted, oneLine } from "../ui/text.js";
import { isSendKey } from "../ui/textbox.js";
import { act, showActions } from "./actions.js";
import { compare, groupOf } from "./comparing.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { Jobs } from "./jobs.js";
import { drawQueuedStart, Queue } from "./queue.js";
import { drawRetrying } from "./retrying.js";
import { branch, iconOf } from "./rows.js";
import { Screen } from "./screen.js";

// From here the conversation has the screen or the jobs beside it. pane.css has the same width.
const WIDE = matchMedia("(min-width: 1280px)");
const TABS = { conversation: "Conversation", changes: "Changes", screen: "Screen", jobs: "Jobs" };

export class Pane {
  #title = h("div", "title");
  #menu = iconButton("more", "Session actions", () => showActions(this.#row, this.session));
  #figures = h("p", "figures");
  #compare = button("compare harmless", () => compare(this.session));
  #jobCount = h("span", "count");
  #tabs = Object.entries(TABS).map(([tab, label]) => {
    const pick = () => {
      replaceHash(sessionUrl(this.session.id, tab));
      this.show(tab);
    };
    return { tab, element: button(`to-${tab}`, pick, label, tab === "jobs" && this.#jobCount) };
  });
  #ended = h(
    "div",
    "ended",
    h("span", "", "This session has ended."),
    button("", () => act("session/resume", this.session), "Resume"),
  );
  #retrying = h("div", "retrying");
  #queuedStart = h("div", "retrying queued-start");
  #tab = "conversation";
  #closing = new AbortController();
  #row;
  #conversation;
  #screen;
  #jobs;
  #changes;
  #queue;
  #composer;

  /** @param {Row} row @param {Session} session */
  constructor(row, session) {
    this.#row = row;
    this.session = session;
    this.#conversation = new Conversation(session.id);
    this.#screen = new Screen(session.id);
    this.#changes = new Changes(session.id);
    this.#jobs = new Jobs(session.id);
    this.#queue = new Queue(row);
    this.#composer = new Composer(row, session, () => this.#offerShortcut());
    this.#composer.element.addEventListener("submit", () => this.#conversation.place.follow());
    const tabs = this.#tabs.map((each) => each.element);
    this.element = h(
      "section",
      { class: "pane", "aria-label": "Session", tabindex: -1 },
      h(
        "header",
        "harmless",
        iconButton("back", "Back to the inbox", toInbox),
        this.#title,
        this.#menu,
      ),
      h("div", { class: "tabs harmless", role: "group", "aria-label": "Show" }, ...tabs),
      this.#conversation.element,
      this.#screen.element,
      this.#jobs.element,
      this.#changes.element,
      h(
        "footer",
        "",
        this.#compare,
        this.#figures,
        this.#queue.element,
        this.#retrying,
        this.#queuedStart,
        this.#ended,
        this.#composer.element,
      ),
    );
    const options = { signal: this.#closing.signal };
    document.addEventListener("keydown", (event) => this.#onKey(event), options);
    document.addEventListener("visibilitychange", () => this.onEvent(null), options);
    for (const name of ["focusin", "focusout", "close"]) {
      const later = () => setTimeout(() => this.#offerShortcut()); // once focus has moved
      document.addEventListener(name, later, { ...options, capture: true });
    }
    WIDE.addEventListener("change", () => this.show(this.#tab), options);
  }

  /** @param {string | null} tab */
  show(tab) {
    this.#tab = tab && Object.hasOwn(TABS, tab) ? tab : this.#row.opens_on;
    const shown = WIDE.matches && this.#tab === "conversation" ? "screen" : this.#tab;
    const { element: story, place } = this.#conversation;
    place.keep(() => {
      story.hidden = !WIDE.matches && shown !== "conversation";
    });
    this.#screen.element.hidden = shown !== "screen";
    this.#jobs.element.hidden = shown !== "jobs";
    this.#changes.show(shown === "changes");
    for (const { tab, element } of this.#tabs) {
      element.setAttribute("aria-pressed", String(tab === shown));
    }
    this.#offerShortcut();
    this.onEvent(null);
  }

  /** @param {Row} row @param {Session} session */
  update(row, session) {
    this.#row = row;
    this.session = session;
    const facts = dotted(row.label, row.badge, row.place);
    redraw(this.#title, [session.name, facts, session.worktree], () => [
      h("h2", "", oneLine(session.name)),
      h("p", "facts", iconOf(row), h("span", "", facts), branch(session, row.marks[0])),
    ]);
    const { length } = groupOf(session);
    say(this.#compare, `Compare the ${length} with this task`);
    this.#compare.hidden = !length;
    say(this.#figures, row.figures);
    this.#figures.hidden = !row.figures;
    say(this.#jobCount, session.jobs ? String(session.jobs) : "");
    const ended = !row.actions.includes("prompt");
    this.#menu.hidden = this.#composer.element.hidden = !mayWrite();
    this.#ended.hidden = !mayWrite() || !ended;
    this.#screen.keys.hidden = !mayWrite() || !row.actions.includes("keys");
    drawRetrying(this.#retrying, row, session);
    drawQueuedStart(this.#queuedStart, session);
    this.#composer.update(row);
    this.#conversation.update(row);
    this.#changes.update(session, row);
    this.#queue.update(row);
    this.#offerShortcut();
  }

  /** @param {WireEvent | null} event */
  onEvent(event) {
    if (event && !isAbout(event, this.session)) return;
    this.#screen.fetch();
    if (event?.event === "stepped") this.#conversation.steps.fetch();
    if (event && !event.seq) return;
    this.#conversation.fetch();
    this.#jobs.fetch();
    this.#queue.fetch();
  }

  close() {
    this.#closing.abort();
    this.#conversation.deck.close();
    this.#composer.close();
    this.#changes.close();
    this.element.remove();
  }

  /** Whether the session allows the key is the daemon's word; the rest is this screen's. */
  #shortcutCard() {
    const { box, isEmpty } = this.#composer;
    const focused = document.activeElement;
    const elsewhere = focused !== box && focused?.matches("input, textarea");
    const covered = this.#conversation.element.hidden || document.querySelector("dialog[open]");
    if (!this.#row.shortcut || !isEmpty || elsewhere || covered) return undefined;
    return this.#conversation.deck.singles.find((card) => card.ask.id === this.#row.ask?.id);
  }

  #offerShortcut() {
    const offered = this.#shortcutCard();
    for (const card of this.#conversation.deck.singles) card.offerShortcut(card === offered);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    // Words that are typed with no field in focus begin a prompt, rather than being lost.
    const isWord = event.key?.length === 1 && !(event.ctrlKey || event.metaKey || event.altKey);
    const inStory = event.target === this.#conversation.element && event.key !== " ";
    if (isWord && (event.target === this.element || inStory)) this.#composer.box.focus();
    if (!isSendKey(event)) return;
    event.preventDefault(); // or it would press whichever button has the focus
    if (!event.repeat) this.#shortcutCard()?.takeShortcut();
  }
}
