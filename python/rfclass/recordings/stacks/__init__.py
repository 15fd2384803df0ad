"""Signals and stacks of snapshots in .npy, MAT and HDF5 arrays."""
