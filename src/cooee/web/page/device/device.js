// What kind of device and browser this is.

const agent = navigator.userAgent;
// An iPad says that it is a Mac.
const IS_IPAD = /iPad/.test(agent) || (/Macintosh/.test(agent) && navigator.maxTouchPoints > 1);
const IS_IOS = IS_IPAD || /iPhone/.test(agent);

/** There, the home screen's app has storage apart from the browser's, and alone gets push. */
export const IN_IOS_BROWSER = IS_IOS && !matchMedia("(display-mode: standalone)").matches;

/** @param {Record<string, RegExp>} patterns */
function first(patterns) {
  return Object.keys(patterns).find((name) => patterns[name]?.test(agent));
}

export function deviceName() {
  const browser = first({
    Edge: /Edg/,
    Firefox: /Firefox|FxiOS/,
    Chrome: /Chrom|CriOS/,
    Safari: /Safari/,
  });
  if (IS_IOS) {
    const device = IS_IPAD ? "iPad" : "iPhone";
    return IN_IOS_BROWSER ? `${browser ?? "Safari"} on ${device}` : device;
  }
  const system = first({ Android: /Android/, Mac: /Mac/, Windows: /Windows/, Linux: /Linux|CrOS/ });
  return [browser ?? "A browser", system].filter(Boolean).join(" on ");
}
