"""The exceptions that faults in the user's input raise."""


class ShapesieveError(Exception):
    """Base of every error that bad input causes. The message names the input and the cause.

    Examples
    --------
    >>> import shapesieve as ss
    >>> try:
    ...     ss.load_image("absent.png")
    ... except ss.ShapesieveError as error:
    ...     print(type(error).__name__, "absent.png" in str(error))
    ImageError True
    """


class ImageError(ShapesieveError):
    """An image is missing, damaged, too large or of a kind that cannot be read."""


class ShapeError(ShapesieveError):
    """A template has no outline to search for, or its mask or origin does not suit it."""


class OptionError(ShapesieveError, ValueError):
    """An option is out of range or of the wrong form."""


class ModelFileError(ShapesieveError):
    """A model or reader file is missing, damaged, foreign or from a newer release."""


class LabelError(ShapesieveError):
    """A file of labels is missing, malformed or does not fit its images."""


class OutputError(ShapesieveError):
    """A file cannot be written."""


class ClusterError(ShapesieveError):
    """A Dask cluster cannot be reached, has lost its workers, or cannot see the files."""
