// memoir's hooks for DeepSeek Harness. `memoir install dsh` writes this file, and `memoir uninstall dsh` deletes it.
// It hands each event to `config.command` as JSON, and never lets a failure reach the host.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'

export const name = 'memoir-hooks'

const PATIENCE_MS = 10_000
const SCRIPTED = process.argv.some((word) => /^(--profile=)?headless$/.test(word))
const WATCHED = /^(bash|pwsh|read|edit|write)$/
const RECORDED = /^(user\/message|assistant\/message|tool\/call|tool\/result)$/
const VOICES = { work: 'the plain voice', child: "the companion's voice" }

const words = ({ content }) => content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
const isTyped = (message) => message.source?.kind === 'user'
const message = (kind, text) => ({ id: randomUUID(), role: 'user', source: { kind }, content: [{ type: 'text', text }] })

// Behind a proxy the host adds `[::1]` to these lists, and Python's HTTP client then refuses every request.
function environment() {
  const env = { ...process.env }
  for (const list of ['NO_PROXY', 'no_proxy']) env[list] &&= env[list].replaceAll('[::1]', '::1')
  return env
}

// Resolves to the hook's answer, or to nothing if there is none in time.
function runHook([program, ...args], payload, warn) {
  return new Promise((resolve) => {
    const options = { stdio: ['pipe', 'pipe', 'ignore'], timeout: PATIENCE_MS, killSignal: 'SIGKILL', windowsHide: true }
    const hook = spawn(program, args, { ...options, env: environment() })
    const output = []
    hook.on('error', (error) => { warn(error); resolve('') })
    hook.on('exit', (_, signal) => signal && resolve(''))
    hook.on('close', () => resolve(Buffer.concat(output).toString()))
    hook.stdout.on('data', (chunk) => output.push(chunk))
    hook.stdin.on('error', () => {})
    hook.stdin.end(JSON.stringify(payload))
  }).then((text) => JSON.parse(text || '{}')).catch((error) => { warn(error); return {} })
}

class Conversation {
  unrecorded = []
  opening = '' // what the hook gave at the start or after a compaction, until the next step takes it
  #queue = Promise.resolve()

  constructor({ id, cwd }, run) {
    this.identity = { session_id: id, cwd, scripted: SCRIPTED }
    this.run = run
  }

  // A session's events reach the hook in their order.
  send(event, fields) {
    return (this.#queue = this.#queue.then(() => this.run({ ...this.identity, hook_event_name: event, ...fields })))
  }

  start(source) {
    this.opening = this.send('SessionStart', { source }).then(contextOf)
  }

  // Resolves to the texts for the next step. `prompt` is what the user has typed since the last.
  async step(prompt) {
    const opening = await this.opening
    this.opening = ''
    return [opening, prompt && contextOf(await this.send('UserPromptSubmit', { prompt }))]
  }

  record(event) {
    return this.send(event, { records: this.unrecorded.splice(0) })
  }
}

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext ?? ''
const injected = (texts) => texts.filter(Boolean).map((text) => message('memoir', text))

export function apply(ctx, config) {
  const conversations = new Map() // subagents have none
  const identities = new Map() // what the hook knows each agent by, subagents too, by the id of its session
  const unstarted = new Set() // subagents that have had nothing yet
  const warn = (cause) => ctx.logger.warn(`memoir: ${cause}`)
  const run = async (payload) => {
    const answer = await runHook(config.command, payload, warn)
    if (answer.systemMessage) ctx.logger.warn(answer.systemMessage)
    return answer
  }
  const ending = new Set()
  const end = (session) => {
    const done = conversations.get(session)?.record('SessionEnd').then(() => ending.delete(done))
    conversations.delete(session)
    identities.delete(session.header.id)
    if (done) ending.add(done)
  }

  ctx.on('agent/created', ({ agent: { session }, source }) => {
    const { id, origin, parentSession, cwd } = session.header
    if (origin === 'subagent') {
      identities.set(id, { session_id: parentSession, ...identities.get(parentSession), cwd, agent_id: id })
      unstarted.add(id)
      return
    }
    if (!conversations.has(session)) conversations.set(session, new Conversation(session.header, run))
    identities.set(id, conversations.get(session).identity)
    conversations.get(session).start(source)
  })

  // First in line, so that `next` has already compacted if this step needs it.
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    const texts = unstarted.delete(agent.session.header.id)
      ? [contextOf(await tell(agent, 'SubagentStart'))]
      : await conversations.get(agent.session)?.step(messages.filter(isTyped).map(words).join('\n')) ?? []
    return { ...decision, messages: [...decision.messages, ...injected(texts)] }
  }, { prepend: true })

  const tell = async (agent, event, fields) => {
    const identity = identities.get(agent?.session.header.id)
    return identity ? run({ ...identity, hook_event_name: event, ...fields }) : {}
  }
  // A failure here would fail the call.
  const tellOfCall = async (event, { agent, name, arguments: input }, result) => {
    try {
      const fields = { tool_name: name, tool_input: input, tool_response: result && (input.command ? words(result) : '') }
      return WATCHED.test(name) ? await tell(agent, event, fields) : {}
    } catch (error) {
      warn(error)
      return {}
    }
  }
  ctx.on('tools/pre-execute', async (call, next) => {
    const reason = call.name !== 'read' && (await tellOfCall('PreToolUse', call)).hookSpecificOutput?.permissionDecisionReason
    return reason ? { kind: 'deny', reason } : next()
  })
  ctx.on('tools/post-execute', async (call, result, next) => {
    const decision = await next()
    const added = result.isError ? [] : injected([contextOf(await tellOfCall('PostToolUse', call, result))])
    return added.length ? { ...decision, additionalContexts: [...decision.additionalContexts ?? [], ...added] } : decision
  })

  // The log on disk often lacks the last reply when the turn ends, so messages are taken as they are made.
  ctx.on('session/event', (session, { type, time, data }) => {
    const conversation = conversations.get(session)
    if (!conversation) return
    if (RECORDED.test(type)) conversation.unrecorded.push({ type, time, data: { ...data, stream: undefined } })
    else if (type === 'compaction/summary') conversation.start('compact')
    // A turn that fails or is cancelled has no turn-stopping.
    else if (type === 'turn/end' && conversation.unrecorded.length) conversation.record('Stop')
  })

  ctx.on('agent/turn-stopping', async ({ agent }) => { await conversations.get(agent.session)?.record('Stop') })
  ctx.on('agent/disposed', ({ agent }) => end(agent.session))
  ctx.effect(() => async () => {
    for (const session of [...conversations.keys()]) end(session)
    await Promise.all(ending)
  })

  // Not before the first agent: by then the user's own plugins have taken the names that they want.
  ctx.inject(['commands'], (scope) => {
    scope.once('agent/created', () => { offerCommands(scope.commands, conversations, config, warn) })
  })
}

function offerCommands(commands, conversations, config, warn) {
  const offer = (name, description, hint, handler) => {
    try {
      commands.register({ name, description: `${description} (memoir)`, input: { hint }, handler })
    } catch (error) {
      warn(`/${name} is left as it is: ${error.message}`)
    }
  }
  const answer = async (agent, prompt, otherwise) => {
    const { reason } = await conversations.get(agent.session)?.send('UserPromptSubmit', { prompt }) ?? {}
    return { kind: 'success', text: reason ?? otherwise }
  }
  offer('memoir', 'Show what this session was given, and what waits for review', '(no arguments)', ({ agent }) =>
    answer(agent, '/memoir', 'memoir is off here; `memoir doctor` says why.'))
  if (config.companion === 'hidden') return
  for (const [voice, called] of Object.entries(VOICES)) {
    offer(voice, `Answer this message in ${called}`, '<message>', ({ agent, rawInput }) => {
      agent.followup(message('user', `/${voice} ${rawInput.trim()}`))
      return { kind: 'success' }
    })
  }
  offer('pet', "Show or change the companion's names and style", '[name|style|reset …]', ({ agent, rawInput }) =>
    answer(agent, `/pet ${rawInput.trim()}`, 'The voices are off; `memoir pet on` starts them.'))
}
