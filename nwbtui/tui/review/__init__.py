"""The Validation pane, and the dialogs that fix a file's issues."""
