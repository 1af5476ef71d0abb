// cooee's extension for pi. cooee writes config.json beside each copy that it makes.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { hosted } from "./hosted.ts";
import { jobs } from "./jobs.ts";
import { mailbox } from "./mailbox.ts";
import { plain } from "./plain.ts";
import { type Config, track } from "./shared.ts";

export default function (pi: ExtensionAPI): void {
  const folder = path.dirname(fileURLToPath(import.meta.url));
  const own = process.env.COOEE_PI_EXTENSION;
  let config: Config;
  try {
    config = JSON.parse(fs.readFileSync(path.join(folder, "config.json"), "utf8"));
  } catch {
    return; // an extension that fails to load would stop pi from starting
  }
  // A hosted pi has a copy of its own, which the installed one makes way for.
  if (!config.hosted && own && process.argv.includes(own)) return;
  track(pi);
  if (config.hosted) {
    hosted(pi, mailbox(config.hosted), config.hosted.instruction);
    jobs(pi, mailbox(config.hosted), config.hosted.jobs);
  } else plain(pi, config);
}
