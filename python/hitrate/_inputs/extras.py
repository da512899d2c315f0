"""Optional libraries, which are loaded only when they are needed."""

import importlib
from types import ModuleType


def load(module: str, library: str, extra: str, needed_by: str) -> ModuleType:
    """One of our modules that imports `library`, or an error that says how to install it.

    A library that is present but broken raises its own error, which tells the cause.
    """
    try:
        importlib.import_module(library)
    except ModuleNotFoundError as error:
        if error.name != library:
            raise
        message = f"{needed_by} needs {library}. Run: pip install 'hitrate[{extra}]'"
        raise ModuleNotFoundError(message, name=library) from error
    return importlib.import_module(module)
