"""The theorems, as checks that run on your own samples and kernels."""

from kernellearn.theory.characteristic import is_characteristic
from kernellearn.theory.classifiability import margin_bound, risk_identity
from kernellearn.theory.consistency import consistency_bound, rademacher_chaos
from kernellearn.theory.counterexample import counterexample
from kernellearn.theory.entropy import entropy_integral

__all__ = [
    "consistency_bound",
    "counterexample",
    "entropy_integral",
    "is_characteristic",
    "margin_bound",
    "rademacher_chaos",
    "risk_identity",
]
