"""The library's screen."""
