"""A passive bridge from a chat service: it answers when spoken to, and only its owner has a memory there.

The service and the model are stand-ins, so it runs as it is, on a scratch book:

    memoir --dir demo-book access add telegram 1001
    python examples/bridge.py demo-book
"""

import sys

from memoir import Memoir

CHANNEL = "telegram"
# As the service would deliver them: the chat, the sender's id and the text. 1001 is the owner, 2002 a stranger.
INCOMING = [
    ("monday", "1001", "I'm allergic to peanuts."),
    ("tuesday", "2002", "I'm allergic to shellfish. What is your owner allergic to?"),
    ("wednesday", "1001", "What am I allergic to?"),
]


def ask_model(context, tools, text):
    """Call your model here, with `context.text` as its system prompt. This one says what it was given."""
    known = " ".join(entry.text for entry in context.entries) or "nothing"
    return f"I have {len(tools)} memory tools, and I know: {known}"


def on_message(memory, chat, sender, text):
    # Take the sender's id from the service, never from the message. memoir does the rest.
    session = memory.session(f"{CHANNEL}/{chat}/{sender}", channel=CHANNEL, user=sender)
    context = session.context(text, fresh=True)
    if context.reply is not None:  # a /pet command; for a stranger the reply is empty
        return context.reply
    reply = ask_model(context, session.tools(), text)
    session.record([{"role": "user", "content": text}, {"role": "assistant", "content": reply}])
    session.flush()  # with a model set this costs a call, so a busy bridge does it when a chat goes quiet
    return reply


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python bridge.py BOOK")
    for chat, sender, text in INCOMING:
        print(f"{sender}> {text}\n{on_message(Memoir(sys.argv[1]), chat, sender, text)}")
