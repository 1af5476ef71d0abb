// The sheet about this device: its notifications, and unpairing it.

import { openRules } from "../inbox/rules.js";
import { unpair } from "../net/api.js";
import { store } from "../net/store.js";
import { button, h, say } from "../ui/dom.js";
import { sheet, switchRow, toast } from "../ui/notices.js";
import { dotted, reason } from "../ui/text.js";
import { obstacle, reconcile, turnOff, turnOn } from "./push.js";

/** @param {() => void} changed */
export function openSettings(changed) {
  const { device } = store;
  if (!device) return toast("cooee cannot be reached.");
  const error = h("p", { class: "error", role: "alert" });
  const toggle = h("input", { checked: device.subscribed && !obstacle() });
  /** @param {typeof turnOn} change */
  const apply = async (change) => {
    toggle.disabled = true;
    say(error, "");
    await change(device).then(
      () => say(error, device.push_failure ? `The last one failed: ${device.push_failure}` : ""),
      (failure) => say(error, reason(failure)),
    );
    toggle.checked = device.subscribed && !obstacle();
    toggle.disabled = Boolean(obstacle());
    changed();
  };
  toggle.addEventListener("change", () => apply(toggle.checked ? turnOn : turnOff));
  apply(reconcile); // no event tells that a push service has ended the subscription

  let sure = false;
  const leave = button(
    "option danger",
    () => {
      if (!sure) {
        sure = true;
        return say(leave, "Unpair? You will need a new code.");
      }
      unpair().catch((failure) => say(error, reason(failure)));
    },
    "Unpair this device",
  );
  const hint = obstacle() || "When a session needs you, fails or finishes";
  sheet(
    "This device",
    h("p", "aside", dotted(device.name, device.view_only && "view only")),
    switchRow("Notifications", hint, toggle),
    error,
    button("option", openRules, h("span", "", "Rules", h("small", "", "What you always allow"))),
    leave,
  );
}
