from .._C import library


def version():
    return library.cudnn_version() or None


def is_available():
    return version() is not None
