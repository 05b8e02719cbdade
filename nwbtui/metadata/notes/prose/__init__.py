"""Facts that notes state in whole sentences."""
