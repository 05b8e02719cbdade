"""Recordings made by the Open Ephys GUI."""
