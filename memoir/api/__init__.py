"""All that a door may call: `Memoir`, its parts, `Session`, the hooks and the tools of an agent."""
