#!/usr/bin/env node
// Starts the program that this platform's package holds, and passes on its signals and exit code.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

/** agent-e2e's own exit code for something that is unavailable. */
const UNAVAILABLE = 3;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(UNAVAILABLE);
}

/** @returns {string} the program's path */
function findProgram() {
  /** @type {{name: string, version: string, optionalDependencies: Record<string, string>}} */
  const { name, version, optionalDependencies } = require("./package.json");
  const platform = `${process.platform}-${process.arch}`;
  const holder = `${name}-${platform}`;
  if (!(holder in optionalDependencies)) fail(`agent-e2e has no package for ${platform}. Build it with cargo.`);
  try {
    return require.resolve(`${holder}/agent-e2e${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${holder}@${version} is missing. Install again without --omit=optional. ` +
        "On Linux it needs glibc, which Alpine lacks.",
    );
  }
}

const program = findProgram();
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console tells the program itself, and `kill` would end it before it has saved anything.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`${program} did not start: ${error.message}. Install the package again.`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
