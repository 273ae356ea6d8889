"""The MCP tools, free of the SDK. Their names, arguments and fields are a public contract: only ever add to it."""
