"""The models that memoir asks: through litellm, a function, or the headless mode of a host."""
