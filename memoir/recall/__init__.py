"""Finding the right entries, and choosing what an agent is given.

A search goes through `search`, which has `query` look the words up and `ranking` order the matches; `semantic` adds
meaning. What goes with a message is put together in `context`, from `choose_at_start` and `choose_for_message`, in
the wording of `injection`. `audience` is the agent that it is for, and `last_time` what it hears of earlier sessions.
"""
