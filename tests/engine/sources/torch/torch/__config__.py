from ._C import library


def show():
    return library.show_config().decode()
