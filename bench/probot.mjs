// The Probot app that Reprise is measured beside. With no arguments its handler
// is empty. Given a command, it runs that when someone with write access
// mentions the agent.

import { spawn } from "node:child_process";
import { ProbotOctokit, run } from "probot";

/** @typedef {import("probot").Context<"issue_comment.created">} CommentContext */

/** @type {string[]} */
const agent = process.argv.slice(2);

/** @returns {void} */
function ignore() {}

/**
 * @param {CommentContext} context
 * @returns {Promise<void>}
 */
async function startAgent(context) {
  const { comment, sender } = context.payload;
  if (!comment.body.includes("@agent")) return;
  const { data } = await context.octokit.rest.repos.getCollaboratorPermissionLevel(
    context.repo({ username: sender.login }),
  );
  if (data.permission === "write" || data.permission === "admin") {
    spawn(agent[0], agent.slice(1), { stdio: "ignore" });
  }
}

/**
 * @param {import("probot").Probot} app
 * @returns {void}
 */
function listen(app) {
  app.on("issue_comment.created", agent.length > 0 ? startAgent : ignore);
}

// The stand-in GitHub reads a JWT's issuer only as a string, and Probot makes it a number.
const Octokit = ProbotOctokit.defaults((/** @type {{auth?: object}} */ options) => ({
  ...options,
  auth: { ...options.auth, appId: process.env.APP_ID },
}));

await run(listen, { Octokit });
