"""The Textual app."""

import os

# Textual reads this at import. Nothing here is animated, so it only shortens a key's wait for the next frame.
os.environ.setdefault("TEXTUAL_FPS", "240")
