"""Signal processing that knows no protocol and no model."""
