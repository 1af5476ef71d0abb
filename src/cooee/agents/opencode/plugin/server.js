// The part that runs in OpenCode's private server, which calls the model and runs the commands.
import { claim, config, tell } from "./mailbox.js";

const PLAN_HEADER = /^(anthropic-ratelimit-unified-|x-codex-)/;

export default {
  id: "cooee",
  async setup({ session, shell }) {
    if (!claim("server")) return;
    // Or a command could start OpenCode's shared service with this plugin, for good.
    await shell.hook("create.before", ({ env }) => {
      env.OPENCODE_CONFIG_CONTENT = config.users_content ?? undefined;
    });
    await session.hook("context", async ({ sessionID, system }) => {
      if (config.instruction && !(await session.get({ sessionID })).parentID)
        system.push({ type: "text", text: config.instruction });
    });
    await session.hook("http.response", async ({ response }) => {
      const headers = [...response.headers].filter(([name]) => PLAN_HEADER.test(name));
      if (headers.length) await tell("plan", { headers: Object.fromEntries(headers) });
    });
  },
};
