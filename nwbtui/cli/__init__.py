"""Commands, their JSON and their exit statuses. Heavy imports wait until a command needs them."""
