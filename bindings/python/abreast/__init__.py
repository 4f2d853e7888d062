"""Arrays on all of a machine's CPU cores and GPUs at once, used like NumPy's.

Operations only record work. It is fused, batched and split over the devices when a value is read.
"""

import copyreg as _copyreg
import glob as _glob
import os as _os
import sys as _sys
from builtins import bool

from numpy import (
    complex64,
    complex128,
    e,
    finfo,
    float32,
    float64,
    iinfo,
    inf,
    int8,
    int16,
    int32,
    int64,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)

from ._core import *
from ._core import __version__, _prefer_cuda_libraries

# Functions are pickled by name, as Python's own are, so that a process pool can be given them.
_copyreg.pickle(type(_prefer_cuda_libraries), lambda function: str(function.__qualname__))

# PyTorch, CuPy and JAX take CUDA's libraries from pip, and the first copy to be loaded serves all.
_prefer_cuda_libraries(
    [
        folder
        for entry in _sys.path
        if _os.path.isabs(entry)
        for folder in _glob.glob(_os.path.join(_glob.escape(entry), "nvidia", "*", "lib"))
    ]
)
