"""An agent of the OpenAI Agents SDK that remembers, and has memoir's tools.

history = await answer(Memoir().session("chat-1"), "gpt-6-luna", "I'm vegan.")
"""

from asyncio import to_thread

from agents import Agent, FunctionTool, Runner


def as_tool(session, name, description, parameters):
    async def call(_, arguments):
        return await to_thread(session.call, name, arguments)

    return FunctionTool(name, description, parameters, call, strict_json_schema=False)


async def answer(session, model, text, history=()):
    """Returns the history with this turn. Call `session.flush` when the chat ends."""
    # Instructions are sent anew with each run, so they must hold all the memory again.
    context = await to_thread(session.context, text, fresh=True)
    tools = [as_tool(session, **tool["function"]) for tool in session.tools()]
    agent = Agent("Assistant", model=model, instructions=context.text, tools=tools)
    result = await Runner.run(agent, [*history, {"role": "user", "content": text}])
    await to_thread(session.record, result.to_input_list())
    return result.to_input_list()
