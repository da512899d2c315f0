"""Tensors of PyTorch, JAX and TensorFlow.

framework.py           what is needed of a framework
_torch.py, _jax.py,    each provides it, and is imported when its first tensor is seen
_tensorflow.py
scan.py                the rule in array operations, for scores that the core cannot reach
device.py              runs that scan on a GPU's tensor, and hands the core the verdicts
plain_in_keras.py      Keras's masks, and plain metrics that were given to `model.compile`
"""
