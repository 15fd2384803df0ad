"""Find transmissions in a stream."""
