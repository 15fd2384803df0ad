"""Streaming stages on plain arrays, shared by blocks, commands and training."""
