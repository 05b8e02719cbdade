"""The zip that, with an NWB file's samples, gives a session's folder back byte for byte."""
