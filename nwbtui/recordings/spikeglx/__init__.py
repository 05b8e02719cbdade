"""Recordings made by SpikeGLX, and what CatGT makes of them."""
