"""Settings of the process that suit a server which runs for months."""

import ctypes
import platform
import sys

# While another thread computes, each use of a socket waits this long for Python's lock. A mix
# makes hundreds, and the default is 5 ms.
_SWITCH_SECONDS = 0.0005
# From glibc's malloc.h. Left alone, glibc raises both thresholds, and keeps what a refit has freed.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**20)
        mallopt(_M_TRIM_THRESHOLD, 2**23)
