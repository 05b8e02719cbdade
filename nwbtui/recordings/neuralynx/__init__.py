"""Neuralynx folders, from Cheetah and Pegasus."""
