"""Tensors of PyTorch, JAX and TensorFlow.

Each framework is one module here with the functions of `Framework`. It is imported when its first
tensor is seen, so hitrate never imports a framework that the program has not.
"""

import importlib
import sys
from typing import cast

from hitrate._inputs.frameworks.protocol import Framework, Tensor

__all__ = ["FRAMEWORKS", "Framework", "Tensor", "framework_of", "is_instance", "load_framework"]

FRAMEWORKS = {
    "torch": ("Tensor",),
    "jax": ("Array",),
    "tensorflow": ("Tensor", "Variable", "SparseTensor", "RaggedTensor"),
}
"""The tensor types of each framework's module."""

_framework_of_type: dict[type, Framework] = {}


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without importing the module: if it is not loaded, nothing is of its types."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def framework_of(value: object) -> Framework | None:
    """The framework that `value` is a tensor of, if any."""
    if known := _framework_of_type.get(type(value)):
        return known
    for framework, types in FRAMEWORKS.items():
        if framework in sys.modules and any(is_instance(value, framework, t) for t in types):
            return _framework_of_type.setdefault(type(value), load_framework(framework))
    return None


def load_framework(name: str) -> Framework:
    return cast(Framework, importlib.import_module(f"{__name__}.{name}"))
