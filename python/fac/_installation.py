"""Where the compiled fac that goes with this package is."""

import os


def installed(name: str) -> str:
    """A file of the installation, such as bin/fac."""
    package = os.path.dirname(os.path.realpath(__file__))
    # A wheel has the installation inside the package. Otherwise the package is its lib/fac/python/fac.
    for root in os.path.join(package, "_native"), os.path.normpath(os.path.join(package, "../../../..")):
        if os.path.exists(os.path.join(root, "lib/fac/python/fac")):
            return os.path.join(root, name)
    raise ImportError(f"{package} is fac's source. Install it with pip, or import from build/lib/fac/python.")


def include_folder() -> str:
    """The folder that holds fac/plugin.h, for a compiler's -I."""
    return installed("include")
