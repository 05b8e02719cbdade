"""One widget a file, with its stylesheet beside it. Widgets show what they are given and do no work."""
