"""Writing one experiment into a verified HDF5 file."""
