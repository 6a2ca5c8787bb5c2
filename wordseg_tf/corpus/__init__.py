"""File formats, the TFDS builder and stateful windows."""
