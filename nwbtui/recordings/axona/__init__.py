"""Axona trials, from dacqUSB."""
