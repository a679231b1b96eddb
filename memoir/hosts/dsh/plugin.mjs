// memoir's hooks for DeepSeek Harness. `memoir install dsh` writes this file, and `memoir uninstall dsh` deletes it.
// It hands each event to `config.command` as JSON, and never lets a failure reach the host.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'

export const name = 'memoir-hooks'

const PATIENCE_MS = 10_000
const SCRIPTED = process.argv.some((word) => /^(--profile=)?headless$/.test(word))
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

  // One session's hooks run in turn, as they share its state.
  send(event, fields) {
    return (this.#queue = this.#queue.then(() => this.run({ ...this.identity, hook_event_name: event, ...fields })))
  }

  start(source) {
    this.opening = this.send('SessionStart', { source }).then(contextOf)
  }

  record(event) {
    return this.send(event, { messages: this.unrecorded.splice(0) })
  }
}

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext ?? ''

export function apply(ctx, config) {
  const conversations = new Map() // subagents have none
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
    if (done) ending.add(done)
  }

  ctx.on('agent/created', ({ agent: { session }, source }) => {
    if (session.header.origin === 'subagent') return
    if (!conversations.has(session)) conversations.set(session, new Conversation(session.header, run))
    conversations.get(session).start(source)
  })

  // First in line, so that `next` has already compacted if this step needs it.
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next()
    const conversation = conversations.get(agent.session)
    if (!conversation || decision.kind !== 'enter') return decision
    const prompt = messages.filter(isTyped).map(words).join('\n')
    const opening = await conversation.opening
    conversation.opening = ''
    const recalled = prompt ? contextOf(await conversation.send('UserPromptSubmit', { prompt })) : ''
    const added = [opening, recalled].filter(Boolean).map((text) => message('memoir', text))
    return { ...decision, messages: [...decision.messages, ...added] }
  }, { prepend: true })

  // The log on disk often lacks the last reply when the turn ends, so messages are taken as they are made.
  ctx.on('session/event', (session, { type, time, data }) => {
    const conversation = conversations.get(session)
    if (!conversation) return
    const said = type === 'assistant/message' ? data.message : type === 'user/message' && isTyped(data) && data
    if (said) conversation.unrecorded.push({ id: said.id, role: said.role, text: words(said), time })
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

  if (config.companion === 'hidden') return
  // Not before the first agent: by then the user's own plugins have taken the names that they want.
  ctx.inject(['commands'], (scope) => {
    scope.once('agent/created', () => { offerCommands(scope.commands, conversations, warn) })
  })
}

function offerCommands(commands, conversations, warn) {
  const offer = (name, description, hint, handler) => {
    try {
      commands.register({ name, description: `${description} (memoir)`, input: { hint }, handler })
    } catch (error) {
      warn(`/${name} is left as it is: ${error.message}`)
    }
  }
  for (const [voice, called] of Object.entries(VOICES)) {
    offer(voice, `Answer this message in ${called}`, '<message>', ({ agent, rawInput }) => {
      agent.followup(message('user', `/${voice} ${rawInput.trim()}`))
      return { kind: 'success' }
    })
  }
  offer('pet', "Show or change the companion's names and style", '[name|style|reset …]', async ({ agent, rawInput }) => {
    const answer = await conversations.get(agent.session)?.send('UserPromptSubmit', { prompt: `/pet ${rawInput.trim()}` })
    return { kind: 'success', text: answer?.reason ?? 'The voices are off; `memoir pet on` starts them.' }
  })
}
