"""What the app knows, and its dealings with the disk and the store. Nothing here knows a widget."""
