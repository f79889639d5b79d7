"""The chat page. It needs the `chat` extra."""
