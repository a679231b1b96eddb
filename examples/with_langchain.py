"""A LangChain chat that remembers.

history = await answer(Memoir().session("chat-1"), init_chat_model("openai:gpt-6-luna"), "I'm vegan.")
"""

from asyncio import to_thread

from langchain_core.messages import HumanMessage, SystemMessage


async def answer(session, model, text, history=()):
    """Returns the history with this turn. Call `session.flush` when the chat ends."""
    # The system message is made anew for each turn, so it must hold all the memory again.
    context = await to_thread(session.context, text, fresh=True)
    history = [*history, HumanMessage(text)]
    history.append(await model.ainvoke([SystemMessage(context.text), *history]))
    await to_thread(session.record, history)
    return history
