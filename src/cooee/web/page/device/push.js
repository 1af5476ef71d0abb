// This browser's subscription to the daemon's notifications.

/** @import { OwnDevice } from "../net/records.js" */

import { write } from "../net/api.js";
import { IN_IOS_BROWSER } from "./device.js";

const ENDPOINT = "cooee.push"; // the one that the daemon was last told of
const TURNED_OFF = "cooee.quiet";

/** Whoever did that knows of the switch, and needs no invitation. */
export function wasTurnedOff() {
  return localStorage.getItem(TURNED_OFF) !== null;
}

/** Why this browser cannot have notifications, if it cannot. */
export function obstacle() {
  if (IN_IOS_BROWSER)
    return "Add cooee to the Home Screen and pair it there: iOS allows no other way.";
  if (!isSecureContext) return "They need this page to be served over HTTPS.";
  if (!("serviceWorker" in navigator && "PushManager" in window && "Notification" in window)) {
    return "This browser has no Web Push.";
  }
  return Notification.permission === "denied"
    ? "They are blocked for this site. Allow them in the browser's settings."
    : "";
}

async function manager() {
  const registration = await navigator.serviceWorker.getRegistration();
  if (!registration) throw new Error("This browser has not installed the page's service worker.");
  return (await navigator.serviceWorker.ready).pushManager;
}

/** @param {OwnDevice} device @param {PushSubscription | null} subscription */
async function tell(device, subscription) {
  await write("device/subscribe", { subscription: subscription?.toJSON() ?? null });
  device.subscribed = Boolean(subscription);
  localStorage.setItem(ENDPOINT, subscription?.endpoint ?? "");
}

/** @param {OwnDevice} device */
export async function turnOn(device) {
  // First, while the tap still counts as the person's wish.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(obstacle() || "Notifications were not allowed.");
  }
  const push = await manager();
  await (await push.getSubscription())?.unsubscribe(); // it may be for another key
  const key = atob(device.push_key.replaceAll("-", "+").replaceAll("_", "/"));
  const applicationServerKey = Uint8Array.from(key, (each) => each.charCodeAt(0));
  const subscription = await push
    .subscribe({ userVisibleOnly: true, applicationServerKey })
    .catch((error) => {
      throw new Error(`This browser's push service refused: ${error.message}`);
    });
  await tell(device, subscription);
}

/** @param {OwnDevice} device */
export async function turnOff(device) {
  localStorage.setItem(TURNED_OFF, "yes");
  await tell(device, null);
  await (await (await manager()).getSubscription())?.unsubscribe();
}

/**
 * A browser may replace or drop a subscription, and pairing anew loses it.
 * @param {OwnDevice} device
 */
export async function reconcile(device) {
  const told = localStorage.getItem(ENDPOINT);
  if (!told) return;
  const held = obstacle() ? null : await (await manager()).getSubscription();
  if (held?.endpoint !== told) await tell(device, held);
  else if (!device.subscribed) await turnOn(device);
}

/**
 * Takes down the notifications of asks that have been settled.
 * @param {string[]} asks
 */
export async function retract(asks) {
  const registration = await navigator.serviceWorker?.getRegistration();
  for (const shown of (await registration?.getNotifications?.()) ?? []) {
    const ask = new URLSearchParams(shown.data?.url?.slice(1)).get("ask");
    if (ask && asks.includes(ask)) shown.close();
  }
}
