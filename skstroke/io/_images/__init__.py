"""The formats of images, one module each."""
