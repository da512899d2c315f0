"""Let threadpoolctl limit hitrate's threads, whichever is imported first, without importing it."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from hitrate import _core


def register() -> None:
    """Register with threadpoolctl now if it is loaded, and otherwise once it is."""
    if "threadpoolctl" in sys.modules:
        _register_with(sys.modules["threadpoolctl"])
    else:
        sys.meta_path.insert(0, _AfterImport())


class _AfterImport:
    """Finds threadpoolctl as Python would, and registers as soon as it has run."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "threadpoolctl" else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # A zip file has one loader for all its modules.
                _register_with(module)

        loader.exec_module = execute_and_register
        return spec


def _register_with(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # Before version 3.2.
        return
    from pathlib import Path  # It takes milliseconds to import.

    library = Path(_core.__file__)

    class Controller(threadpoolctl.LibController):
        user_api = internal_api = "hitrate"
        filename_prefixes = (library.name.lower(),)
        check_symbols = ("is_hitrate",)

        def set_additional_attributes(self) -> None:
            # Other packages have libraries of the same name, with the same symbols.
            if Path(self.filepath).resolve() == library.resolve():
                self.dynlib.is_hitrate = True

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_num_threads(max(1, num_threads))

        def get_version(self) -> str:
            return _core.__version__

    threadpoolctl.register(Controller)
