"""CUDA's dtype and device rules without a GPU. The meta device replaces it, so tensors have no values."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
ACCEPT_CPU_OPERANDS = {aten.copy_, aten._foreach_copy_}
ACCEPT_CPU_INDICES = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
NEED_ONE_DTYPE = {
    *(aten.mm, aten.addmm, aten.addmm_, aten.bmm, aten.baddbmm, aten.dot, aten.mv, aten.convolution),
    *(aten.native_layer_norm, aten.index_add, aten.index_put_, aten.scatter_add),
}

# Each raises on a real GPU, which test_gpu.py verifies.
VIOLATIONS = {
    "layer_norm dtypes": lambda values: torch.layer_norm(values.bfloat16(), [8], values[0], values[1]),
    "matmul dtypes": lambda values: values.bfloat16() @ values,
    "CPU operand": lambda values: values * torch.ones(8),
    "CPU weight": lambda values: torch.nn.functional.linear(values, torch.ones(8, 8)),
    "CPU labels": lambda values: torch.nn.functional.cross_entropy(values, torch.arange(8)),
    "device indices": lambda values: torch.ones(8)[values[0].long()],
    "numpy": lambda values: values.numpy(),
}


class CudaRules(TorchDispatchMode):
    """A copy to the host returns ones."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs, operator = kwargs or {}, function.overloadpacket
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if not any(tensor.is_meta for tensor in tensors):
            return function(*args, **kwargs)
        if operator is aten._local_scalar_dense:
            return torch.ones((), dtype=args[0].dtype).item()
        if operator is aten._to_copy and kwargs.get("device") == torch.device("cpu"):
            return torch.ones(args[0].shape, dtype=kwargs.get("dtype") or args[0].dtype)
        if operator is aten.copy_ and args[0].is_cpu:
            return args[0].fill_(1)
        operands = [args[0], *args[2:3]] if operator in ACCEPT_CPU_INDICES else tensors
        if operator not in ACCEPT_CPU_OPERANDS and any(tensor.is_cpu and tensor.ndim for tensor in operands):
            raise RuntimeError(f"{function}: expected all tensors to be on the same device")
        dtypes = {tensor.dtype for tensor in tensors if tensor.is_floating_point()}
        if operator in NEED_ONE_DTYPE and len(dtypes) > 1:
            raise RuntimeError(f"{function}: expected one dtype, found {dtypes}")
        return function(*args, **kwargs)
