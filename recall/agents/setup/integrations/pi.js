async function hookMessage(hook, context, fields = {}) {
  const sessions = context.sessionManager;
  const event = { session_id: sessions.getSessionId(), transcript_path: sessions.getSessionFile(), cwd: context.cwd };
  const content = await runHook(hook, { ...event, ...fields });
  return content ? { customType: "recall", content, display: false } : undefined;
}

export default function (pi) {
  const on = (name, handler) => pi.on(name, guarded(handler));
  const send = (message) => message && pi.sendMessage(message);
  on("tool_call", (event, context) => {
    if (event.toolName.startsWith("mcp__recall__")) event.input[CALLER_ARGUMENT] = context.sessionManager.getSessionId();
  });
  on("session_start", async (_, context) => {
    // Pi gives the same reason for a continued session, which already holds the text.
    const continued = context.sessionManager.getEntries().some((entry) => entry.type === "message");
    if (!continued) send(await hookMessage("start", context));
  });
  on("session_compact", async (_, context) => void send(await hookMessage("compact", context)));
  on("before_agent_start", async (event, context) => {
    const message = await hookMessage("prompt", context, { prompt: event.prompt });
    return message && { message };
  });
}
