"""What headers, notes, sheets, the library and the user say of a recording, weighed together."""
