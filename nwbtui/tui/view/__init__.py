"""The screen that shows the data itself: traces, noise, the probe and the file's contents."""
