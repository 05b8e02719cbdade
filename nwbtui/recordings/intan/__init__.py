"""Recordings in the RHD and RHS formats of Intan Technologies."""
