"""A pydantic-ai agent that remembers, and has memoir's tools.

history = await answer(Memoir().session("chat-1"), "openai:gpt-6-luna", "I'm vegan.")
"""

from asyncio import to_thread

from pydantic_ai import Agent, Tool


def as_tool(session, name, description, parameters):
    return Tool.from_schema(lambda **arguments: session.call(name, arguments), name, description, parameters)


async def answer(session, model, text, history=()):
    """Returns the history with this turn. Call `session.flush` when the chat ends."""
    # Instructions are sent anew with each run, so they must hold all the memory again.
    context = await to_thread(session.context, text, fresh=True)
    tools = [as_tool(session, **tool["function"]) for tool in session.tools()]
    result = await Agent(model, instructions=context.text, tools=tools).run(text, message_history=list(history))
    await to_thread(session.record, result.all_messages())
    return result.all_messages()
