"""The error that callers can show as it is."""


class XaiError(ValueError):
    """A model, image, mask or option cannot be used. The message names it and the cause."""
