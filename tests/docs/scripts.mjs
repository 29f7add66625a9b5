// Runs the guides' shell scripts as a user would, with our binaries on PATH.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, resolve } from "node:path";

import { BIN } from "../support/services.mjs";

/**
 * Starts a command, which ends with the test `t` at the latest. `printed` waits for a pattern in its
 * output, `ended` gives its status and all its output, and `kill` stops it and its children.
 */
export function start(t, [program, ...args], cwd, env = {}) {
  const child = spawn(program, args, {
    cwd,
    env: {
      ...process.env,
      PATH: resolve(BIN) + delimiter + process.env.PATH,
      no_proxy: "*",
      ...env,
    },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let output = "";
  let isRunning = true;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
      child.emit("output");
    });
  }
  const ended = once(child, "close").then(([status]) => {
    isRunning = false;
    return { status, output };
  });
  async function printed(pattern) {
    while (!pattern.test(output)) {
      if (!isRunning) throw new Error(`${program} ended without printing ${pattern}:\n${output}`);
      await Promise.race([once(child, "output"), ended]);
    }
    return pattern.exec(output);
  }
  function kill() {
    try {
      if (isRunning) process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
    return ended;
  }
  t.after(kill);
  return { printed, ended, kill };
}
