"""The screen on which a recipe is learned, changed and saved."""
