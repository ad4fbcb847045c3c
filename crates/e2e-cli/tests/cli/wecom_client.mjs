// Has WeCom's official client answer one message, and end when another connection takes its place.
// Arguments: the address, the bot's id and its secret.
import { once } from "node:events";
import { WSClient } from "@wecom/aibot-node-sdk";

const [wsUrl, botId, secret] = process.argv.slice(2);
const options = { wsUrl, botId, secret, heartbeatInterval: 200 };
const client = new WSClient(options).connect();
const [frame] = await once(client, "message.text");
await client.replyStream(frame, "stream", "working", false);
await client.replyStream(frame, "stream", `${frame.body.from.userid} said ${frame.body.text.content}`, true);
await client.sendMessage(frame.body.chatid, { msgtype: "markdown", markdown: { content: "later" } });
await once(client, "message.text");
const evicted = once(client, "event.disconnected_event");
const other = new WSClient(options).connect();
await evicted;
other.disconnect();
