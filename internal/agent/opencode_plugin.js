// Reprise's plugin for OpenCode, which has no command hooks.
import { readFileSync, renameSync, rmSync } from "node:fs"

const inbox = process.env.HOME + "/.reprise/inbox.json"

/** @returns {string} the message that waits for the agent, if one does */
function takeMessage() {
  try {
    renameSync(inbox, inbox + ".taken")
  } catch {
    return ""
  }
  const message = JSON.parse(readFileSync(inbox + ".taken", "utf8"))
  rmSync(inbox + ".taken")
  return message
}

/**
 * @typedef {object} ToolResult
 * @property {string} [output] of one of OpenCode's own tools
 * @property {{type: string, text?: string}[]} [content] of an MCP server's
 * @property {{loaded?: string[]}} [metadata] the working tree's instructions that a read has added to its output
 */

export const Reprise = async () => {
  let mainSession = ""
  return {
    /** @param {{sessionID: string}} message */
    "chat.message": async (message) => {
      mainSession ||= message.sessionID
    },
    /** @type {(call: {sessionID: string}, result: ToolResult) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      if (result.metadata?.loaded?.length) {
        // A file's own lines are numbered, so none can look like this.
        result.output = result.output?.split("\n\n<system-reminder>\n")[0]
      }
      const message = call.sessionID === mainSession && takeMessage()
      if (message && result.content) {
        result.content.push({ type: "text", text: message })
      } else if (message) {
        result.output += "\n\n" + message
      }
    },
  }
}
