from . import cudnn

__all__ = ["cudnn"]
