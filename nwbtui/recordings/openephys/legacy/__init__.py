"""The older Open Ephys format, with one .continuous file a channel."""
