"""The SQLite store of sessions, chat and history."""
