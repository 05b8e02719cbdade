"""Messages and tasks, between people and assistants."""
