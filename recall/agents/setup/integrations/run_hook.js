import { execFile } from "node:child_process";

// What `recall hook` has to say, or "". It never rejects and never waits long: either would cost the user a turn.
function runHook(hook, event) {
  if (!HOOKS.includes(hook)) return Promise.resolve("");
  return new Promise((resolve) => {
    const [program, ...words] = [...COMMAND, "hook", hook, "--harness", HARNESS];
    const env = { ...process.env, ...VARIABLES };
    const options = { env, timeout: 3000, killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(program, words, options, (error, output) => resolve(error ? "" : output.trim()));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  }).catch(() => "");
}

function guarded(handler) {
  return async (...values) => {
    try {
      return await handler(...values);
    } catch {
      return undefined;
    }
  };
}
