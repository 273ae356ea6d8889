// The start text and the brief go into the system prompt, which is not stored, so each request needs them again.
function standingTexts(cwd) {
  const starts = new Map();
  const briefs = new Map();
  const compactions = new Set();
  return {
    // Compactions are recognised among a request's messages, so that a resumed session keeps its brief.
    compacted(id, compaction) {
      if (!compactions.has(compaction)) briefs.set(id, null);
      compactions.add(compaction);
    },
    async of(id) {
      if (!id) return [];
      const event = { session_id: id, cwd };
      if (!starts.has(id)) starts.set(id, runHook("start", event));
      if (briefs.get(id) === null) briefs.set(id, runHook("compact", event));
      return (await Promise.all([starts.get(id), briefs.get(id)])).filter(Boolean);
    },
  };
}

// OpenCode 2
async function setup(context) {
  if (!context.session?.hook) return;
  const cwd = context.location?.directory ?? process.cwd();
  const standing = standingTexts(cwd);
  const on = (name, handler) => context.session.hook(name, guarded(handler));
  const isCheckpoint = ({ content }) => (content?.[0]?.text ?? "").startsWith("<conversation-checkpoint>");
  await on("compaction", (event) => standing.compacted(event.sessionID, Symbol())); // a provider's own leaves none
  await on("context", async (event) => {
    const checkpoint = event.messages?.findLast(isCheckpoint);
    if (checkpoint) standing.compacted(event.sessionID, `${event.sessionID} ${checkpoint.id}`);
    for (const text of await standing.of(event.sessionID)) event.system.push({ type: "text", text });
  });
  await on("prompt", async ({ sessionID, prompt }) => {
    const text = await runHook("prompt", { session_id: sessionID, cwd, prompt: prompt.text });
    if (text) await context.session.synthetic({ sessionID, text, resume: false });
  });
}

// OpenCode 1
async function server(context) {
  const cwd = context.directory;
  const standing = standingTexts(cwd);
  return {
    "tool.execute.before": guarded((input, output) => {
      if (input.tool.startsWith("recall_")) output.args[CALLER_ARGUMENT] = input.sessionID;
    }),
    "experimental.chat.messages.transform": guarded((_, { messages }) => {
      const compaction = messages.flatMap(({ parts }) => parts).findLast((part) => part.type === "compaction");
      if (compaction) standing.compacted(compaction.sessionID, compaction.id);
    }),
    "experimental.chat.system.transform": guarded(async (input, output) => {
      output.system.push(...(await standing.of(input.sessionID)));
    }),
    "chat.message": guarded(async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const text = await runHook("prompt", { session_id: sessionID, cwd, prompt: typed.join("\n") });
      // Parts are ordered by id, and this one belongs after the user's.
      const id = `${parts.at(-1).id}r`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),
  };
}

export default { id: "recall", setup, server };
