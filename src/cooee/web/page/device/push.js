// This browser's subscription to the daemon's notifications.

/** @import { OwnDevice } from "../net/records.js" */

import { call, token, write } from "../net/api.js";
import { IN_IOS_BROWSER } from "./device.js";

const ENDPOINT = "cooee.push"; // the one that the daemon was last told of, while the switch is on
const FOR_WORKER = "cooee.push";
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

/**
 * The worker renews a subscription while no page is open, and cannot read localStorage.
 * @param {OwnDevice | null} device null: it is not to
 */
async function briefWorker(device) {
  const cache = await caches.open(FOR_WORKER);
  if (!device) return cache.delete("renewal");
  const renewal = { token: token(), key: [...serverKey(device)] };
  return cache.put("renewal", new Response(JSON.stringify(renewal)));
}

/** @param {OwnDevice} device */
function serverKey(device) {
  const key = atob(device.push_key.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(key, (each) => each.charCodeAt(0));
}

/** @param {OwnDevice} device @param {PushSubscription | null} subscription */
async function tell(device, subscription) {
  await write("device/subscribe", { subscription: subscription?.toJSON() ?? null });
  device.subscribed = Boolean(subscription);
  device.push_failure = null;
  if (!subscription) return;
  localStorage.setItem(ENDPOINT, subscription.endpoint);
  await briefWorker(device);
}

/** @param {OwnDevice} device */
async function subscribe(device) {
  const push = await manager();
  await (await push.getSubscription())?.unsubscribe(); // it may have ended, or be for another key
  return push
    .subscribe({ userVisibleOnly: true, applicationServerKey: serverKey(device) })
    .catch((error) => {
      throw new Error(`This browser's push service refused: ${error.message}`);
    });
}

let latest = Promise.resolve();

/**
 * One at a time, or a renewal could undo the switch.
 * @param {() => Promise<void>} change
 */
function inTurn(change) {
  latest = latest.then(change, change);
  return latest;
}

/** @param {OwnDevice} device */
export async function turnOn(device) {
  // First, while the tap still counts as the person's wish.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(obstacle() || "Notifications were not allowed.");
  }
  await inTurn(async () => tell(device, await subscribe(device)));
}

/** @param {OwnDevice} device */
export function turnOff(device) {
  return inTurn(async () => {
    localStorage.setItem(TURNED_OFF, "yes");
    await tell(device, null);
    localStorage.removeItem(ENDPOINT);
    await briefWorker(null);
    await (await (await manager()).getSubscription())?.unsubscribe();
  });
}

/**
 * Brings `device` up to date, and subscribes again if the browser has dropped the subscription,
 * its push service has ended it, or pairing anew has lost it. If that fails it is tried next time.
 * @param {OwnDevice} device
 */
export function reconcile(device) {
  return inTurn(async () => {
    Object.assign(device, await call("device/get"));
    const told = localStorage.getItem(ENDPOINT);
    if (!told) return;
    const allowed = !obstacle() && Notification.permission === "granted";
    const held = allowed ? await (await manager()).getSubscription() : null;
    if (held && device.subscribed) {
      await (held.endpoint === told ? briefWorker(device) : tell(device, held));
      return;
    }
    const hasEnded = !device.subscribed && device.push_failure;
    if (device.subscribed) await tell(device, null);
    const fresh = allowed && (await subscribe(device));
    if (fresh && !(hasEnded && fresh.endpoint === told)) await tell(device, fresh);
  });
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
