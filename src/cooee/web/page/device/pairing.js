// Becoming a paired device, by a link or by its short code.

import { keepToken, post, token } from "../net/api.js";
import { button, byId, fill, form, h, say } from "../ui/dom.js";
import { replaceHash } from "../ui/route.js";
import { reason } from "../ui/text.js";
import { deviceName, IN_IOS_BROWSER } from "./device.js";

/** The link's secret, which then stays neither in the address bar nor in the history. */
export function takeSecret() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("pair");
  if (secret !== null) replaceHash();
  return secret;
}

/** @param {string} code */
async function pair(code) {
  const former = token();
  keepToken((await post("pair", { code, name: deviceName() }, null)).token);
  // Nothing else holds the former token, so its device would stay listed for ever.
  const forget = { jsonrpc: "2.0", id: 1, method: "device/forget", params: {} };
  if (former) await post("api", forget, former).catch(() => {});
}

/** @param {() => void} useHere */
function homeScreenSteps(useHere) {
  const steps = [
    "Tap Share, then Add to Home Screen.",
    "Open cooee from the Home Screen.",
    "Type the code that is shown beside the link.",
  ];
  return [
    h("h1", "", "Add cooee to your Home Screen"),
    h("p", "", "On an iPhone or iPad, only an app on the Home Screen can get notifications."),
    h("ol", "", ...steps.map((step) => h("li", "", step))),
    button("option", useHere, "Use it in this browser"),
  ];
}

/** @param {(code: string) => void} submit */
function codeForm(submit) {
  const code = h("input", {
    "aria-label": "Pairing code",
    placeholder: "ABCD-EFGH",
    autocomplete: "one-time-code",
    autocapitalize: "characters",
    autocorrect: "off",
    spellcheck: "false",
    required: true,
  });
  const command = h("code", "", "cooee web pair");
  return [
    h("h1", "", "Pair this device"),
    h("p", "", "Run ", command, " where your agents are, then scan its QR code or type its code."),
    form({}, () => submit(code.value.trim()), code, h("button", "primary", "Pair")),
    IN_IOS_BROWSER && h("p", "", "For notifications, first tap Share, then Add to Home Screen."),
  ];
}

/**
 * Returns once there is a token.
 * @param {string | null} secret @returns {Promise<void>}
 */
export async function ensurePaired(secret) {
  const error = h("p", { class: "error", role: "alert" });
  const waits = secret && IN_IOS_BROWSER;
  if (secret && !waits) await pair(secret).catch((failure) => say(error, reason(failure)));
  if (token()) return;

  const screen = byId("pairing");
  const logo = h("img", { src: "icon.svg", alt: "cooee" });
  screen.hidden = false;
  await new Promise((resolve) => {
    let busy = false;
    /** @param {string} code */
    const submit = async (code) => {
      if (busy) return;
      busy = true;
      say(error, "");
      await pair(code).then(resolve, (failure) => say(error, reason(failure)));
      busy = false;
    };
    const askForCode = () => fill(screen, logo, ...codeForm(submit), error);
    if (waits) fill(screen, logo, ...homeScreenSteps(() => submit(secret).then(askForCode)), error);
    else askForCode();
  });
  screen.hidden = true;
}
