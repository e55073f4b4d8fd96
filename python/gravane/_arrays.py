"""Arrays of any kind on their way in, and results of the same kind.

No package is imported to recognise its arrays: whoever made one has imported it.
"""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from gravane import _cuda

# A NumPy array, a PyTorch tensor, anything with __cuda_array_interface__, or what NumPy converts.
Array: TypeAlias = Any
Facts: TypeAlias = tuple[Any, int, int, tuple[int, ...], tuple[int, ...], int, int]

_MOST_AXES = 6
_LEGACY_STREAM = 1
_ALIGNMENT = 64
# By gvn_type.
_TYPES = {"float32": 1, "float64": 2, "int32": 3, "int64": 4}
_TYPE_NAMES = {np.dtype(name): name for name in _TYPES}
_FLOAT32 = np.dtype("float32")


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_frame(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def is_missing(value: object) -> bool:
    """Whether it is None, NaN or one of the gaps of pandas."""
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(value)


@functools.cache
def _torch_type_names() -> dict[object, str]:
    return {getattr(sys.modules["torch"], name): name for name in _TYPES}


def as_array(value: object, name: str) -> Array:
    """The value itself if the library can read it in place, and otherwise a lossless copy."""
    if type(value) is np.ndarray and value.dtype in _TYPE_NAMES and value.flags.aligned:
        return value
    if is_tensor(value):
        return _as_tensor(value, name)
    if hasattr(value, "__cuda_array_interface__"):
        return value
    return _as_numpy(value, name)


def is_plain_matrix(value: object) -> bool:
    """Whether it is NumPy's, with two axes of float32, and so needs no preparing."""
    return (
        type(value) is np.ndarray
        and value.ndim == 2
        and value.dtype is _FLOAT32
        and value.flags.aligned
    )


def as_floats(value: object, name: str) -> Array:
    """Likewise, with integers as float64."""
    if type(value) is np.ndarray and value.dtype is _FLOAT32 and value.flags.aligned:
        return value
    array = as_array(value, name)
    return array if type_name(array)[0] == "f" else as_type(array, "float64")


def as_type(array: Array, name: str) -> Array:
    if type_name(array) == name:
        return array
    if is_tensor(array):
        return array.to(getattr(sys.modules["torch"], name))
    if not hasattr(array, "astype"):
        raise TypeError(f"this array on a GPU must be {name}, not {type_name(array)}")
    return array.astype(name)


def to_host(value: object, name: str) -> Array:
    """A NumPy array, for the calls that take none on a GPU."""
    array = as_array(value, name)
    if is_tensor(array):
        return array.detach().cpu().numpy()
    if type(array) is np.ndarray:
        return array
    if not hasattr(array, "get"):
        raise ValueError(f"{name} must be on the host, not on a GPU")
    return as_array(array.get(), name)


def type_name(array: Array) -> str:
    """Of what `as_array` gave."""
    if type(array) is np.ndarray:
        return _TYPE_NAMES[array.dtype]
    if is_tensor(array):
        return _torch_type_names()[array.dtype]
    return np.dtype(array.__cuda_array_interface__["typestr"]).name


def shape_of(array: Array) -> tuple[int, ...]:
    return array.shape if hasattr(array, "shape") else array.__cuda_array_interface__["shape"]


def empty(shape: Sequence[int], dtype: str, like: Array = None) -> Array:
    """A result of the kind and device of `like`; a NumPy array if no other can be made."""
    if like is None or type(like) is np.ndarray:
        return np.empty(shape, dtype)
    if is_tensor(like):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    if hasattr(like, "__cuda_array_interface__") and hasattr(like, "__array_function__"):
        return np.empty_like(like, dtype=dtype, order="C", shape=shape)
    return np.empty(shape, dtype)


def overwritten(out: Array, *inputs: Array) -> Array:
    """A caller's array, of which PyTorch must know that it changes."""
    if isinstance(out, np.ndarray):
        if any(type(each) is np.ndarray and np.shares_memory(out, each) for each in inputs):
            raise ValueError("out must share no memory with an input")
    elif is_tensor(out):
        sys.modules["torch"].autograd.graph.increment_version(out)
    return out


def empty_aligned(shape: Sequence[int], dtype: str) -> Array:
    """For rows that are visited at random, which gain from filling whole cache lines."""
    if min(shape) < 0:
        raise ValueError(f"a result cannot have the shape {tuple(shape)}")
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, room, -room.__array_interface__["data"][0] % _ALIGNMENT)


def like_input(result: Array, like: Array) -> Array:
    """A result that was made in NumPy, as the kind and on the device of `like`."""
    if result is None or like is None or type(like) is np.ndarray:
        return result
    if is_tensor(like):
        tensor = sys.modules["torch"].from_numpy(result)
        return tensor if like.is_cpu else tensor.to(like.device)
    if hasattr(like, "__cuda_array_interface__") and hasattr(like, "__array_function__"):
        return np.asarray(result, like=like)
    return result


def _with_nan_for_gaps(array: Array) -> Array:
    pandas = sys.modules.get("pandas")
    return np.where(pandas.isna(array), np.nan, array) if pandas else array


def _as_numpy(value: Any, name: str) -> Array:
    if is_sparse(value):
        raise TypeError(f"{name} must be dense, not a sparse matrix")
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise ValueError(f"{name} has masked values")
    try:
        array = np.asarray(value)
        if array.dtype == object and array.ndim > 0:  # As pandas gives for mixed columns.
            array = np.array(_with_nan_for_gaps(array).tolist())
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biuf":
        found = array.dtype if array.ndim > 0 else type(value).__name__
        if is_frame(value):
            others = value.select_dtypes(exclude=("number", "bool")).columns.tolist()
            found = f"a frame with the columns {others}"
        raise TypeError(f"{name} must be an array of real numbers, not {found}")
    if kind == "u" and size == 8 and array.size and array.max() >= 2**63:
        raise ValueError(f"{name} has a number that does not fit in int64")
    bits = 32 if size < 4 or (size == 4 and kind != "u") else 64
    return np.require(array, f"float{bits}" if kind == "f" else f"int{bits}", ("A", "E"))


def _as_tensor(tensor: Any, name: str) -> Array:
    torch = sys.modules["torch"]
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError(f"{name} must be a dense tensor")
    if not (tensor.is_cpu or tensor.is_cuda):
        raise ValueError(f"{name} is on {tensor.device}, and must be on the CPU or a CUDA card")
    if tensor.dtype in _torch_type_names():
        return tensor.resolve_neg() if tensor.is_neg() else tensor
    if tensor.is_complex() or tensor.is_quantized:
        raise TypeError(f"{name} must be an array of real numbers, not {tensor.dtype}")
    return tensor.float() if tensor.is_floating_point() else tensor.long()


def _tensor_facts(tensor: Any) -> Facts:
    card = tensor.get_device()
    stream = 0
    if card >= 0:
        stream = sys.modules["torch"].cuda.current_stream(card).cuda_stream or _LEGACY_STREAM
    code = _TYPES[_torch_type_names()[tensor.dtype]]
    return tensor, tensor.data_ptr(), code, tensor.shape, tensor.stride(), card, stream


def _interface_facts(array: Any, name: str, written: bool) -> Facts:
    facts = array.__cuda_array_interface__
    (address, read_only), shape = facts["data"], tuple(facts["shape"])
    dtype = np.dtype(facts["typestr"])
    if dtype not in _TYPE_NAMES:
        raise TypeError(f"{name} is {dtype}; on a GPU it must be one of {', '.join(_TYPES)}")
    if facts.get("mask") is not None or (written and read_only):
        raise ValueError(f"{name} is {'read-only' if written and read_only else 'masked'}")
    size = dtype.itemsize
    steps = facts.get("strides") or [size * math.prod(shape[i + 1 :]) for i in range(len(shape))]
    if len(steps) != len(shape) or any(place % size for place in (address, *steps)):
        raise ValueError(f"{name} is not aligned to its elements")
    strides, code = tuple(step // size for step in steps), _TYPES[dtype.name]
    if 0 in shape:
        return array, 0, code, shape, strides, -1, 0
    card = _cuda.card_of(address, name)
    return array, address, code, shape, strides, card, facts.get("stream") or 0


def describe(value: object, name: str, written: bool) -> Array | Facts:
    """For the extension, when it is given anything but a NumPy array that it can use."""
    # A layer has a dozen tensors, so these go the shortest way.
    if is_tensor(value) and _as_tensor(value, name) is value:
        facts = _tensor_facts(value)
        if len(facts[3]) <= _MOST_AXES:
            return facts
    array = as_array(value, name)
    if len(shape_of(array)) > _MOST_AXES:
        raise ValueError(f"{name} has {len(shape_of(array))} axes, and may have {_MOST_AXES}")
    if type(array) is np.ndarray:
        in_place = isinstance(value, np.ndarray) and array.ctypes.data == value.ctypes.data
        if written and in_place and not array.flags.writeable:
            raise ValueError(f"{name} is read-only")
    else:
        in_place = array is value
    if written and not in_place:
        raise TypeError(f"{name} must be an aligned array of one of {', '.join(_TYPES)}")
    if type(array) is np.ndarray:
        return array
    if not is_tensor(array):
        return _interface_facts(array, name, written)
    return _tensor_facts(array)
