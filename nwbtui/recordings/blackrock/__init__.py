"""Blackrock sessions: the NSx files of samples, and the NEV file of spikes and events."""
