"""The detector of window models, which hears the whole band as one signal."""
