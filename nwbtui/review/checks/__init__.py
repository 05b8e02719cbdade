"""Every check in plain words, with its fix where metadata can clear it."""
