"""Learning a recipe from one session. `look` reads the session, and a `Draft` makes a recipe of what it found."""
