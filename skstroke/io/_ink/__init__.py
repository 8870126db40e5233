"""The formats of pen data, one module each."""
