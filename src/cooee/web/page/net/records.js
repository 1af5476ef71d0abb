// The parts of the API's records that the page reads. core/records.py defines them.

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} name
 * @property {string} agent
 * @property {string} state
 * @property {string} cwd
 * @property {string | null} repository
 * @property {number | null} pid
 * @property {number} terminal
 * @property {string[]} command
 * @property {string} summary
 * @property {string | null} note
 * @property {number} queued
 * @property {number} jobs
 * @property {boolean} pinned
 * @property {boolean} [hibernated]
 * @property {string | null} [host]
 * @property {boolean} [reachable]
 * @property {{branch: string, added: number | null, removed: number | null} | null} [worktree]
 */

/** @typedef {{question: string, options: string[], hints: string[], multiple: boolean}} Question */

/**
 * @typedef {object} Ask
 * @property {string} id
 * @property {string | null} session
 * @property {string | null} session_name
 * @property {"permission" | "question" | "screen" | "next_step"} kind
 * @property {string | null} tag
 * @property {string} question
 * @property {string} detail
 * @property {"text" | "command" | "diff" | "markdown"} detail_format
 * @property {boolean} shortened
 * @property {Question[]} questions
 * @property {"open" | "delivering" | "answered" | "unconfirmed" | "withdrawn"} state
 * @property {string | null} answer
 * @property {string | null} answered_by
 * @property {number} elapsed_seconds
 */

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {"needs_input" | "working" | "done"} group
 * @property {[number, number]} rank
 * @property {Session | null} session
 * @property {Ask | null} ask
 * @property {boolean} shortcut
 */

/**
 * @typedef {object} Turn
 * @property {string} prompt
 * @property {"person" | "agent" | "job"} origin
 * @property {string | null} prose
 * @property {Ask | null} card
 * @property {string} outcome
 * @property {number | null} ended_at
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} command
 * @property {"agent" | "cooee"} owner
 * @property {"running" | "exited" | "killed" | "lost"} state
 * @property {number | null} exit_code
 * @property {number} elapsed_seconds
 * @property {number | null} quiet_seconds
 * @property {number | null} deadline
 */

/** @typedef {{name: string, view_only: boolean, push_key: string, subscribed: boolean}} Device */

export {};
