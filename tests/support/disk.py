import contextlib
import resource
import sys


@contextlib.contextmanager
def full_disk():
    """No file can grow past ten bytes. Python would save a cut .pyc, so it writes none meanwhile."""
    limits, wrote_none = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = wrote_none
