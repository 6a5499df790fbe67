from ._C import library


def is_available():
    return bool(library.has_distributed())
