import contextlib
import importlib
from types import SimpleNamespace

import numpy as np
import pytest
from support import BFLOAT16

from hitrate._inputs.frameworks import load_framework


def in_native_order(value):
    array = np.asarray(value)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def to_torch(array):
    torch = importlib.import_module("torch")
    if array.dtype == BFLOAT16:
        return to_torch(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array.copy())


@pytest.fixture(params=["torch", "jax", "tensorflow"])
def framework(request):
    """Each framework's `module`, its `ops`, and a `tensor` function that keeps every dtype."""
    module = importlib.import_module(request.param)
    convert, context = to_torch, contextlib.nullcontext()
    if request.param == "jax":
        convert, context = module.numpy.asarray, module.enable_x64(True)
    elif request.param == "tensorflow":
        convert = module.constant
    with context:
        yield SimpleNamespace(
            name=request.param,
            module=module,
            ops=load_framework(request.param),
            tensor=lambda value: None if value is None else convert(in_native_order(value)),
        )


@pytest.fixture
def gpu(framework, monkeypatch):
    """A framework that says its tensors are elsewhere. `copied` lists the sizes that come back."""
    framework.copied = []
    to_numpy = framework.ops.to_numpy

    def copy_back(tensor):
        array = to_numpy(tensor)
        framework.copied.append(array.size)
        return array

    monkeypatch.setattr(framework.ops, "on_host", lambda tensor: False)
    monkeypatch.setattr(framework.ops, "to_numpy", copy_back)
    return framework
