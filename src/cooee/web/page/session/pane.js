// One session: its conversation, screen and jobs, and what can be done to it.

/** @import { Row, Session } from "../net/records.js" */
/** @import { WireEvent } from "../net/wire.js" */

import { write } from "../net/api.js";
import { isAbout, mayWrite } from "../net/store.js";
import { button, h, redraw, say } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { sheet, toast } from "../ui/notices.js";
import { replaceHash, sessionUrl, toInbox } from "../ui/route.js";
import { dotted, oneLine, reason } from "../ui/text.js";
import { isSendKey } from "../ui/textbox.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { Jobs } from "./jobs.js";
import { branch, iconOf } from "./rows.js";
import { Screen } from "./screen.js";

// From here the conversation has the screen or the jobs beside it. pane.css has the same width.
const WIDE = matchMedia("(min-width: 1280px)");
const TABS = { conversation: "Conversation", screen: "Screen", jobs: "Jobs" };

export class Pane {
  #title = h("div", "title");
  #menu = iconButton("more", "Session actions", () => this.#showActions());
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
    button("primary", () => this.#act("session/resume"), "Resume"),
  );
  #tab = "conversation";
  #closing = new AbortController();
  #row;
  #conversation;
  #screen;
  #jobs;
  #composer;

  /** @param {Row} row @param {Session} session */
  constructor(row, session) {
    this.#row = row;
    this.session = session;
    this.#conversation = new Conversation(session.id);
    this.#screen = new Screen(session.id);
    this.#jobs = new Jobs(session.id);
    this.#composer = new Composer(row, session, () => this.#offerShortcut());
    this.#composer.element.addEventListener("submit", () => this.#conversation.place.follow());
    const tabs = this.#tabs.map((each) => each.element);
    this.element = h(
      "section",
      { class: "pane", "aria-label": "Session", tabindex: -1 },
      h("header", "", iconButton("back", "Back to the inbox", toInbox), this.#title, this.#menu),
      h("div", { class: "tabs harmless", role: "group", "aria-label": "Show" }, ...tabs),
      this.#conversation.element,
      this.#screen.element,
      this.#jobs.element,
      h("footer", "", this.#composer.element, this.#ended),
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
      h("p", "facts", iconOf(row), h("span", "", facts), branch(session)),
    ]);
    say(this.#jobCount, session.jobs ? String(session.jobs) : "");
    const ended = !row.actions.includes("prompt");
    this.#menu.hidden = this.#composer.element.hidden = !mayWrite() || ended;
    this.#ended.hidden = !mayWrite() || !ended;
    this.#screen.keys.hidden = !mayWrite() || !row.actions.includes("keys");
    this.#composer.update(row);
    this.#conversation.update(row);
    this.#offerShortcut();
  }

  /** @param {WireEvent | null} event */
  onEvent(event) {
    if (event && !isAbout(event, this.session)) return;
    this.#screen.fetch();
    if (event && !event.seq) return;
    this.#conversation.fetch();
    this.#jobs.fetch();
  }

  close() {
    this.#closing.abort();
    this.#conversation.deck.close();
    this.#composer.close();
    this.element.remove();
  }

  /** Whether the session allows the key is the daemon's word; the rest is this screen's. */
  #shortcutCard() {
    const { box, isEmpty } = this.#composer;
    const focused = document.activeElement;
    const elsewhere = focused !== box && focused?.matches("input, textarea");
    const covered = this.#conversation.element.hidden || document.querySelector("dialog[open]");
    if (!this.#row.shortcut || !isEmpty || elsewhere || covered) return undefined;
    return this.#conversation.deck.cards.get(this.#row.ask?.id ?? "");
  }

  #offerShortcut() {
    const offered = this.#shortcutCard();
    for (const card of this.#conversation.deck.cards.values()) card.offerShortcut(card === offered);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!isSendKey(event)) return;
    event.preventDefault(); // or it would press whichever button has the focus
    if (!event.repeat) this.#shortcutCard()?.takeShortcut();
  }

  /** @param {string} method */
  #act(method) {
    write(method, { session: this.session.id }).catch((error) => toast(reason(error)));
  }

  #showActions() {
    /** @param {string} kind @param {string} method @param {string} label @param {string} hint */
    const action = (kind, method, label, hint) => {
      const act = () => {
        dialog.close();
        this.#act(method);
      };
      return button(kind, act, h("span", "", label, h("small", "", hint)));
    };
    const { actions } = this.#row;
    const ends = actions.includes("ctrl_c") ? "Sends Ctrl-C" : "Ends the running turn";
    const interrupts = actions.includes("interrupt") || actions.includes("ctrl_c");
    const dialog = sheet(
      oneLine(this.session.name),
      h("p", "aside", this.session.cwd),
      interrupts && action("option", "session/interrupt", "Interrupt", ends),
      action("option danger", "session/stop", "Stop", "Ends the process; the session stays listed"),
    );
  }
}
