"""The general route: the whole whitened SDP, through cvxpy and SCS."""

from collections.abc import Iterator, Sequence

import numpy as np

from kernellearn.errors import InputError
from kernellearn.samples import Floats
from kernellearn.solvers import conic, modelling
from kernellearn.solvers.cones import Proposal
from kernellearn.solvers.dense_cone import cuts_of

ATTEMPTS = 5
_ITERATIONS = 2500
_INTERRUPTED = -5


def proposals(
    blocks: Sequence[Floats],
    radius: float,
    constraints: modelling.Constraints | None,
    gains: Floats,
) -> Iterator[Proposal]:
    """SCS's weights for these gains, each time more accurate than before.

    Its multipliers come as cuts, so the certificate does not depend on SCS's status.
    """
    import cvxpy as cp

    count, size = len(gains), sum(block.shape[1] for block in blocks)
    columns = [block.reshape(count, -1).T / np.sqrt(size) for block in blocks]
    steps = conic.balanced_steps(np.vstack([*columns, np.eye(count) / radius]))
    move = cp.Variable(count - 1)
    weights = 1 / count + steps @ move
    cones = [
        block.mean(axis=0) + modelling.combine(np.tensordot(steps.T, block, 1), move) >> 0
        for block in blocks
    ]
    others = [cp.norm1(weights / radius) <= 1, *modelling.stated(constraints, weights)]
    problem = cp.Problem(cp.Maximize(gains @ steps @ move), [*cones, *others])
    data, chain, inverse = problem.get_problem_data(cp.SCS)
    if not np.isfinite(data["b"]).all():
        raise InputError(
            "constraints hold infinity inside an expression, which SCS cannot take. Write it "
            "as a bound, as in w <= np.inf, or use solver='auto'."
        )
    for accuracy in 1e-8 * 0.1 ** np.arange(ATTEMPTS):
        options = {"eps_abs": accuracy, "eps_rel": accuracy, "max_iters": _ITERATIONS}
        raw = chain.solve_via_data(problem, data, warm_start=True, solver_opts=options)
        # SCS catches Ctrl-C itself, and reports it as a failure.
        if raw["info"]["status_val"] == _INTERRUPTED:
            raise KeyboardInterrupt
        if raw["info"]["status_val"] <= 0:
            yield Proposal(np.zeros(count), np.zeros((0, count)))
            continue
        # cvxpy's usual way to unpack would warn of an inaccuracy that the certificate deals with.
        problem.unpack(chain.invert(raw, inverse))
        cuts = [cuts_of(c.dual_value, block)[0] for c, block in zip(cones, blocks, strict=True)]
        masses = [max(cone.dual_value.trace(), 1e-300) for cone in cones]
        proof = np.average([own[0] for own in cuts], axis=0, weights=masses)
        yield Proposal(weights.value, np.vstack([proof, *(own[1:] for own in cuts)]))
