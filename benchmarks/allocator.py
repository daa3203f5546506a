"""An allocator that keeps its pages, so that no side of a comparison pays for fresh memory."""

import ctypes
import platform

import psutil

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_pages(*, ready: int = 0) -> bool:
    """Make glibc reuse freed memory and never give it back. False where there is no glibc.

    A heap goes on growing for many calls, as it fragments, and each new page is a fault inside a
    timing. So `ready` bytes, or at most half of the free memory, are faulted in beforehand.
    """
    if platform.libc_ver()[0] != "glibc":
        return False
    mallopt = ctypes.CDLL(None).mallopt
    kept = bool(mallopt(_M_MMAP_MAX, 0) and mallopt(_M_TRIM_THRESHOLD, -1))
    bytearray(min(ready, psutil.virtual_memory().available // 2))
    return kept
