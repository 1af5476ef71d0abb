// The sheet about this device: its notifications, and unpairing it.

import { token, unpaired, write } from "../net/api.js";
import { store } from "../net/store.js";
import { button, h, say } from "../ui/dom.js";
import { sheet, switchRow, toast } from "../ui/notices.js";
import { dotted, reason } from "../ui/text.js";
import { obstacle, turnOff, turnOn } from "./push.js";

/** @param {() => void} changed */
export function openSettings(changed) {
  const { device } = store;
  if (!device) return toast("cooee cannot be reached.");
  const error = h("p", { class: "error", role: "alert" });
  const toggle = h("input", { checked: device.subscribed && !obstacle(), disabled: !!obstacle() });
  toggle.addEventListener("change", async () => {
    toggle.disabled = true;
    say(error, "");
    await (toggle.checked ? turnOn : turnOff)(device).catch((failure) =>
      say(error, reason(failure)),
    );
    toggle.checked = device.subscribed;
    toggle.disabled = false;
    changed();
  });

  let sure = false;
  const unpair = button(
    "option danger",
    () => {
      if (!sure) {
        sure = true;
        return say(unpair, "Unpair? You will need a new code.");
      }
      const bearer = token();
      write("device/forget").then(
        () => unpaired(bearer),
        (failure) => say(error, reason(failure)),
      );
    },
    "Unpair this device",
  );
  const hint = obstacle() || "When a session needs you, fails or finishes";
  sheet(
    "This device",
    h("p", "aside", dotted(device.name, device.view_only && "view only")),
    switchRow("Notifications", hint, toggle),
    error,
    unpair,
  );
}
