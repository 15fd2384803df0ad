"""The C++ kernels of lib/, which the build puts in the package as `_native`."""

import importlib

native = importlib.import_module(".._native", __package__)
