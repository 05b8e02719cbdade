"""The conversion agent."""
