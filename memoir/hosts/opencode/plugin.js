// memoir for OpenCode. `memoir install opencode` writes this file, and `memoir uninstall opencode` deletes it.
// It hands each event to memoir's hook as JSON, and never lets a failure reach the host.
import { spawn } from 'node:child_process'

const HOOK = []
const SERVER = []
const PATIENCE_MS = 10_000
const SCRIPTED = process.argv[2] === 'run'

// Attached files, and what a plugin has added, are synthetic.
const isSpoken = (part) => part.type === 'text' && !part.synthetic && !part.ignored
const words = (parts) => parts.filter(isSpoken).map((part) => part.text).join('\n')

// Resolves to the hook's answer, or to nothing if there is none in time.
function runHook(payload) {
  return new Promise((resolve) => {
    const options = { stdio: ['pipe', 'pipe', 'ignore'], timeout: PATIENCE_MS, killSignal: 'SIGKILL', windowsHide: true }
    const hook = spawn(HOOK[0], HOOK.slice(1), options)
    const output = []
    hook.on('error', () => resolve(''))
    hook.on('exit', (_, signal) => signal && resolve(''))
    hook.on('close', () => resolve(Buffer.concat(output).toString()))
    hook.stdout.on('data', (chunk) => output.push(chunk))
    hook.stdin.on('error', () => {})
    hook.stdin.end(JSON.stringify(payload))
  }).then((text) => JSON.parse(text || '{}')).catch(() => ({}))
}

class Conversation {
  unrecorded = new Map() // by message: its role, its time, and its parts by their ids
  #queue = Promise.resolve()

  constructor(id, cwd) {
    this.identity = { session_id: id, cwd, scripted: SCRIPTED }
  }

  // One session's hooks run in turn, as they share its state.
  send(event, fields) {
    return (this.#queue = this.#queue.then(() => runHook({ ...this.identity, hook_event_name: event, ...fields })))
  }

  open({ id, role, time }, parts = []) {
    if (this.unrecorded.has(id)) return
    this.unrecorded.set(id, { role, time: time.created, parts: new Map(parts.map((part) => [part.id, part])) })
  }

  record(event) {
    const messages = [...this.unrecorded].map(([id, { parts, ...rest }]) => ({ id, ...rest, text: words([...parts.values()]) }))
    this.unrecorded.clear()
    return this.send(event, { messages })
  }
}

export const Memoir = async ({ client, directory }) => {
  const conversations = new Map() // subagents have none
  const show = ({ systemMessage: message }) => {
    if (message) client.tui.showToast({ body: { message, variant: 'info' } }).catch(() => {})
  }

  async function conversationOf(id) {
    if (!conversations.has(id)) {
      const { data: session } = await client.session.get({ path: { id } }).catch(() => ({}))
      if (!session || session.parentID) return undefined
      conversations.set(id, new Conversation(id, session.directory ?? directory))
      // A new session has been given nothing, so it can be treated like a resumed one.
      conversations.get(id).send('SessionStart', { source: 'resume' })
    }
    return conversations.get(id)
  }

  return {
    config: async (config) => {
      config.mcp = { memoir: { type: 'local', command: SERVER }, ...config.mcp }
    },

    'chat.message': async ({ sessionID }, { message, parts }) => {
      const prompt = words(parts)
      const conversation = prompt && await conversationOf(sessionID)
      if (!conversation) return
      conversation.open(message, parts)
      const answer = await conversation.send('UserPromptSubmit', { prompt })
      show(answer)
      const text = answer.hookSpecificOutput?.additionalContext
      // Parts are kept in the order of their ids.
      if (text) parts.push({ id: `${parts.at(-1).id}m`, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    },

    event: async ({ event: { type, properties: { sessionID, info, part } = {} } }) => {
      const conversation = conversations.get(sessionID ?? info?.sessionID ?? part?.sessionID)
      if (!conversation) return
      if (type === 'message.updated' && info.role === 'assistant' && !info.summary) conversation.open(info)
      else if (type === 'message.part.updated') conversation.unrecorded.get(part.messageID)?.parts.set(part.id, part)
      else if (type === 'session.compacted') conversation.send('PostCompact')
      else if (type === 'session.idle') conversation.record('Stop')
    },

    dispose: () => Promise.all([...conversations.values()].map((conversation) => conversation.record('SessionEnd'))),
  }
}
