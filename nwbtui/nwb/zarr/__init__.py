"""NWB as a Zarr folder."""
