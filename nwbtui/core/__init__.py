"""The shapes, errors and settings that every layer shares."""
