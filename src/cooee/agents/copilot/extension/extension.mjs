// cooee's extension. Copilot runs it in a process of its own for each conversation that it has open.
import fs from "node:fs";
import { joinSession } from "@github/copilot-sdk/extension";
import { dialogs } from "./dialogs.mjs";
import { Mailbox } from "./mailbox.mjs";
import { setup } from "./setup.mjs";
import { shells } from "./shells.mjs";
import { turns } from "./turns.mjs";

// A file, since a variable would hand the token to every command that the model runs.
const config = JSON.parse(fs.readFileSync(new URL("config.json", import.meta.url), "utf8"));
const mailbox = new Mailbox(config, process.env.SESSION_ID);
// Copilot does not start an extension again, so one failed call must not end it.
process.on("unhandledRejection", (error) => console.error(error));
// Nor may it outlive a Copilot that was killed, or it would keep the session awake.
process.stdin.on("close", () => process.exit());

const early = [];
let handle = (event) => early.push(event);
const onEvent = (event) => handle(event);

mailbox.tell("joining");
// Only an extension with this handler may answer permissions, and Copilot asks the person before it
// takes one. "no-result" leaves its own dialog open.
const consented = await joinSession({
  onEvent,
  onPermissionRequest: () => ({ kind: "no-result" }),
}).catch(() => null);
const session = consented ?? (await joinSession({ onEvent }));

// Each has handlers for Copilot's `events`, and for cooee's `orders`.
const parts = [
  turns(session, mailbox),
  dialogs(session, mailbox, Boolean(consented)),
  shells(session, mailbox, config),
  setup(session, mailbox),
];
const dispatch = (table, type, ...given) => {
  for (const part of parts) (async () => part[table][type]?.(...given))();
};

const { processing } = await session.rpc.metadata.isProcessing();
mailbox.tell("ready", { may_answer: Boolean(consented), running: processing });
dispatch("events", "joined", { processing, early });
handle = ({ type, data, agentId }) =>
  dispatch("events", type, data, Boolean(agentId ?? data?.parentToolCallId));
early.splice(0).forEach(handle);
mailbox.listen((order) => dispatch("orders", order.type, order));
