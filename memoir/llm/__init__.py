"""Models: through litellm, or through an agent host that the user is signed in to."""
