// memoir for OpenCode. `memoir install opencode` writes this file, and `memoir uninstall opencode` deletes it.
// It hands each event to memoir's hook as JSON, and never lets a failure reach the host.
import { spawn } from 'node:child_process'
import { resolve as resolvePath } from 'node:path'

const HOOK = []
const SERVER = []
const PATIENCE_MS = 10_000
const KEPT_CHARS = 100_000 // of each end of an output
const WATCHED = /^(bash|shell|read|edit|write|multiedit|patch|apply_patch)$/
const RECORDED = /^(task|subagent|question)$/

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext ?? ''
const ends = (text) => (text.length > 2 * KEPT_CHARS ? `${text.slice(0, KEPT_CHARS)}\n${text.slice(-KEPT_CHARS)}` : text)
const words = (parts) => parts.filter((part) => part.type === 'text' && !part.synthetic && !part.ignored).map((part) => part.text).join('\n')
const quietly = (work) => (...input) => Promise.resolve().then(() => work(...input)).catch(() => {})

// Resolves to the hook's answer, or to nothing if there is none in time.
function runHook(payload) {
  return new Promise((resolve) => {
    const options = { stdio: ['pipe', 'pipe', 'ignore'], timeout: PATIENCE_MS, killSignal: 'SIGKILL', windowsHide: true }
    const hook = spawn(HOOK[0], HOOK.slice(1), { ...options, cwd: payload.cwd })
    const output = []
    hook.on('error', () => resolve(''))
    hook.on('exit', (_, signal) => signal && resolve(''))
    hook.on('close', () => resolve(Buffer.concat(output).toString()))
    hook.stdout.on('data', (chunk) => output.push(chunk))
    hook.stdin.on('error', () => {})
    hook.stdin.end(JSON.stringify(payload))
  }).then((text) => JSON.parse(text || '{}')).catch(() => ({}))
}

// The session's own agent, or a subagent, whose talk is not recorded.
class Agent {
  records = new Map() // of the turn, by id
  typed // the command that the next prompt is the expansion of
  #queue = Promise.resolve()

  constructor(id, cwd, parent) {
    this.isSubagent = Boolean(parent)
    this.identity = parent ? { ...parent.identity, agent_id: id } : { session_id: id, cwd, scripted: process.argv[2] === 'run' }
    // A new session has been given nothing, so it can be treated like a resumed one.
    if (!parent) this.send('SessionStart', { source: 'resume' })
  }

  send(event, fields) {
    return (this.#queue = this.#queue.then(() => runHook({ ...this.identity, hook_event_name: event, ...fields })))
  }

  note(record) {
    if (!this.isSubagent) this.records.set(record.id, { time: Date.now(), ...this.records.get(record.id), ...record })
  }

  prompt(id, text) {
    const prompt = this.typed ?? text
    this.typed = undefined
    this.note({ id, role: 'user', text: prompt })
    return this.send(this.isSubagent ? 'SubagentStart' : 'UserPromptSubmit', { prompt })
  }

  async record(event) {
    const records = [...this.records.values()]
    this.records.clear()
    await (records.length || (event === 'SessionEnd' && !this.isSubagent) ? this.send(event, { records }) : this.#queue)
  }

  // Resolves to the reason for which the call is stopped, if it is.
  async before(tool, input) {
    if (!WATCHED.test(tool) || tool === 'read') return undefined
    return (await this.#tell('PreToolUse', tool, input)).hookSpecificOutput?.permissionDecisionReason
  }

  // Resolves to what is added to the call's result.
  async after(id, tool, input, output, failed) {
    const isShell = /^(bash|shell)$/.test(tool)
    if (WATCHED.test(tool) || RECORDED.test(tool)) this.note({ id, tool, input, output: isShell || RECORDED.test(tool) ? ends(output) : '', failed })
    return WATCHED.test(tool) ? contextOf(await this.#tell('PostToolUse', tool, input, { tool_response: isShell ? ends(output) : '' })) : ''
  }

  refused(id, tool, message) {
    if (message?.includes('feedback')) this.note({ id, tool, input: {}, output: message, failed: true })
  }

  #tell(event, tool, input, more) {
    const cwd = resolvePath(this.identity.cwd, input.workdir ?? '')
    return runHook({ ...this.identity, cwd, hook_event_name: event, tool_name: tool, tool_input: input, ...more })
  }
}

// `describe` resolves a session's id to its `parentID` and `directory`.
class Agents extends Map {
  constructor(describe) {
    super()
    this.describe = describe
  }

  async of(id) {
    if (!this.has(id)) {
      const { parentID, directory } = await this.describe(id)
      const parent = parentID && await this.of(parentID)
      if (!this.has(id)) this.set(id, new Agent(id, directory, parent))
    }
    return this.get(id)
  }

  // The only failure that the host is to see.
  async stopIfForbidden(id, tool, input) {
    const reason = await quietly(async () => (await this.of(id)).before(tool, input))()
    if (reason) throw new Error(reason)
  }

  end = () => Promise.all([...this.values()].map((agent) => agent.record('SessionEnd')))
}

// So that memoir's tools are there on the first turn.
async function awaitServer(mcp) {
  const isPending = async () => (await mcp.list()).data.some(({ name, status }) => name === 'memoir' && status.status === 'pending')
  const pause = () => new Promise((resolve) => setTimeout(resolve, 200))
  const deadline = Date.now() + PATIENCE_MS
  let waited = false
  while (Date.now() < deadline && await isPending()) waited = await pause() ?? true
  if (waited) await pause() // its tools are added a moment later
}

// OpenCode 2
async function setup({ session, tool, mcp, event }) {
  const agents = new Agents(async (sessionID) => {
    const { parentID, location } = await session.get({ sessionID })
    return { parentID, directory: location.directory }
  })
  await mcp.transform((servers) => {
    if (!servers.get('memoir')) servers.set('memoir', { type: 'local', command: SERVER, codemode: false })
  })

  let serverStarted
  await session.hook('prompt', quietly(async ({ sessionID, messageID, prompt }) => {
    const text = contextOf(await (await agents.of(sessionID)).prompt(messageID, prompt.text))
    if (text) await session.synthetic({ sessionID, text, resume: false })
    await (serverStarted ??= awaitServer(mcp))
  }))

  await tool.hook('execute.before', (call) => agents.stopIfForbidden(call.sessionID, call.tool, call.input))
  await tool.hook('execute.after', quietly(async (call) => {
    const agent = await agents.of(call.sessionID)
    if (call.status !== 'completed') return agent.refused(call.id, call.tool, call.error.message)
    const { content, metadata = {} } = call.result
    if (metadata.status === 'running') return undefined
    const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content ?? []
    const text = await agent.after(call.id, call.tool, call.input, words(parts), Boolean(metadata.exit))
    if (text) call.result = { ...call.result, content: [...parts, { type: 'text', text }] }
  }))

  const follow = quietly((agent, type, data) => {
    if (type === 'session.text.ended') agent.note({ id: `${data.assistantMessageID} ${data.ordinal}`, role: 'assistant', text: data.text })
    else if (type === 'session.revert.committed') agent.note({ id: `before ${data.to}`, rewind: data.to })
    else if (type === 'session.compaction.ended') agent.send('PostCompact')
    else if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) agent.record('Stop')
  })
  quietly(async () => {
    for await (const { type, data } of event.subscribe()) if (agents.has(data?.sessionID)) await follow(agents.get(data.sessionID), type, data)
  })()
  // `opencode run` exits right after the turn, and waits only for this hook.
  await quietly(() => session.hook('experimental.idle', quietly(({ sessionID }) => agents.get(sessionID)?.record('Stop'))))()
  return async () => { await agents.end() }
}

// OpenCode 1
async function server({ client, directory }) {
  const agents = new Agents(async (id) => ({ directory, ...(await client.session.get({ path: { id } })).data }))
  const replies = new Set()
  return {
    config: async (config) => {
      config.mcp = { memoir: { type: 'local', command: SERVER }, ...config.mcp }
    },

    'command.execute.before': quietly(async ({ sessionID, arguments: typed }) => { (await agents.of(sessionID)).typed = typed }),
    'chat.message': quietly(async ({ sessionID }, { message, parts }) => {
      if (!words(parts)) return
      const answer = await (await agents.of(sessionID)).prompt(message.id, words(parts))
      if (answer.systemMessage) client.tui.showToast({ body: { message: answer.systemMessage, variant: 'info' } }).catch(() => {})
      // Parts are kept in the order of their ids.
      const text = contextOf(answer)
      if (text) parts.push({ id: `${parts.at(-1).id}m`, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    }),

    'tool.execute.before': ({ sessionID, tool }, { args }) => agents.stopIfForbidden(sessionID, tool, args),
    'tool.execute.after': quietly(async ({ sessionID, callID, tool, args }, result) => {
      const text = await (await agents.of(sessionID)).after(callID, tool, args, result.output ?? '', Boolean(result.metadata?.exit))
      if (text) result.output += `\n\n${text}`
    }),

    event: quietly(({ event: { type, properties: { sessionID, info, part } = {} } }) => {
      const agent = agents.get(sessionID ?? info?.sessionID ?? part?.sessionID)
      if (!agent) return
      if (type === 'message.updated' && info.role === 'assistant' && !info.summary) replies.add(info.id)
      else if (part?.type === 'tool') agent.refused(part.callID, part.tool, part.state.error)
      else if (part?.type === 'text' && replies.has(part.messageID)) agent.note({ id: part.id, role: 'assistant', text: words([part]) })
      else if (type === 'session.compacted') agent.send('PostCompact')
      else if (type === 'session.idle') agent.record('Stop')
    }),

    dispose: agents.end,
  }
}

export default { id: 'memoir', setup, server }
