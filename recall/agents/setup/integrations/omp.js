function nameCaller(event, context) {
  if (!event.toolName.startsWith("mcp__recall_")) return undefined;
  return { input: { ...event.input, [CALLER_ARGUMENT]: context.sessionManager.getSessionId() } };
}

export default function (omp) {
  omp.on("tool_call", guarded(nameCaller));
}
