"""An agent that remembers. Each run is a new conversation, and knows what the runs before it were told.

MEMOIR_MODEL=openai/gpt-6-luna python examples/agent.py "I'm allergic to peanuts"
MEMOIR_MODEL=openai/gpt-6-luna python examples/agent.py "What should I not eat?"
"""

import os
import sys
import uuid

from memoir import Memoir

memory = Memoir()
model, api_base = memory.settings["model"], memory.settings["apiBase"]
if not model or len(sys.argv) < 2:
    sys.exit("usage: MEMOIR_MODEL=MODEL python agent.py MESSAGE...")

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or importing it downloads a price list
import litellm  # noqa: E402  (it takes seconds to load; any OpenAI-style client will do)

session = memory.session(str(uuid.uuid4()), channel="local", user="*")
messages = []
for text in sys.argv[1:]:
    # What the model has not been given yet. `record` knows it again, and leaves it out.
    context = session.context(text)
    messages.append({"role": "user", "content": f"{context.text}\n\n{text}".strip()})
    while True:
        response = litellm.completion(model, messages, tools=session.tools(), api_base=api_base or None)
        reply = response.choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            break
        for call in reply.tool_calls:
            result = session.call(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    print(reply.content)
    session.record(messages)

for change in session.flush().changes:
    print(f"{change.kind}: {change.entry.text}", file=sys.stderr)
