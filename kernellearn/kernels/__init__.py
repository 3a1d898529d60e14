"""What a kernel is; one small file a kind."""

from kernellearn.kernels.conformance import check_kernel
from kernellearn.kernels.custom import Custom
from kernellearn.kernels.delta import Delta
from kernellearn.kernels.dot import ExpDot, Linear, Polynomial
from kernellearn.kernels.precomputed import Precomputed

__all__ = ["Custom", "Delta", "ExpDot", "Linear", "Polynomial", "Precomputed", "check_kernel"]
