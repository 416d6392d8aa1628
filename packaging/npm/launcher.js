#!/usr/bin/env node
// Starts the native binary from this platform's package, and passes on signals and its exit code.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const platform = `${process.platform}-${process.arch}`;

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(`error: ${message}`);
  process.exit(1);
};

/** @returns {string} */
function findBinary() {
  const file = process.platform === "win32" ? "stigmergy-mcp.exe" : "stigmergy-mcp";
  try {
    return createRequire(import.meta.url).resolve(`stigmergy-mcp-bin-${platform}/${file}`);
  } catch {
    return fail(
      `the package stigmergy-mcp-bin-${platform} is not installed. ` +
        "Install again without --omit=optional or, if there is none for this platform, build with cargo.",
    );
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`cannot start the stigmergy-mcp binary: ${error.message}`));
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code);
  // Ending by the same signal tells the caller what happened.
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
