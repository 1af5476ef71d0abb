// cooee's extension for pi. The installed copy has config.json beside it. Hosted sessions share
// a copy that has none, and each names its own file in the environment.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { hosted } from "./hosted.ts";
import { jobs } from "./jobs.ts";
import { mailbox } from "./mailbox.ts";
import { plain } from "./plain.ts";
import { type Config, track } from "./shared.ts";
import { usage } from "./usage.ts";

export default function (pi: ExtensionAPI): void {
  const beside = path.join(path.dirname(fileURLToPath(import.meta.url)), "config.json");
  const own = process.env.COOEE_PI_EXTENSION;
  let config: Config;
  try {
    const file = fs.existsSync(beside) ? beside : (process.env.COOEE_PI_CONFIG ?? "");
    config = JSON.parse(fs.readFileSync(file, "utf8"));
  } catch {
    return; // an extension that fails to load would stop pi from starting
  }
  // A hosted pi has a copy of its own, which the installed one makes way for.
  if (!config.hosted && own && process.argv.includes(own)) return;
  track(pi);
  if (config.hosted) {
    usage(pi, mailbox(config.hosted));
    hosted(pi, mailbox(config.hosted), config.hosted.instruction);
    jobs(pi, mailbox(config.hosted), config.hosted.jobs);
  } else plain(pi, config);
}
