"""The exceptions. Each message names the cause and the remedy."""


class KernelLearnError(Exception):
    """Base class of every error that kernellearn raises on purpose."""


class InputError(KernelLearnError, ValueError):
    """An argument, a sample or a file cannot be used as given."""


class EmptyTableError(InputError):
    """A table has no rows. To a monitor that is news, and no error."""


class UnboundedError(KernelLearnError):
    """The MMD has no maximum over the family."""


class NotSeparableError(KernelLearnError):
    """No function in the kernel's space separates the classes."""


class SolverError(KernelLearnError):
    """A solver stopped before it could certify its answer."""
