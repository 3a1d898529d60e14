"""Which of the rows that lie near a real one are copies.

A classifier learns what sets the synthetic ones apart from the fresh ones. The fresh rows that it
scores as highly then show how many of its finds are chance, as in Marandon, Lei, Mary and Roquain,
"Adaptive Novelty Detection with False Discovery Rate Guarantee".
"""

import numpy as np

from kernellearn.samples import Floats, Indices
from kernellearn.tables.copying.nearness import Nearness

# Rows are clear if they outnumber chance by the first factor, and suspect if by the second.
_CLEAR, _SUSPECT = 7.0, 2.0
# Some synthetic rows come first by luck, but seldom as many as this many fresh ones stand for.
_LUCK = 5


def clear_and_suspect(
    near: Nearness, rows: Indices, chance: Floats, by_traits: bool, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Those of the `rows` that are clearly copies, if any; and a wider set that holds most copies.

    `chance` is 0 for a synthetic row. For a fresh one, it is how many synthetic rows it stands for.
    Without `by_traits`, the classifier sees distances alone, and nothing of a generator's style.
    """
    # Imported here, since scikit-learn takes a second to load and is often not needed.
    from kernellearn.classifiers.out_of_bag import out_of_bag_chances

    features = [
        *np.log(np.vstack([near.gaps[:2], near.room]) + 1e-3),
        np.sqrt(near.ratios.min(axis=0)),
    ]
    if by_traits:
        features += [near.gaps[2], near.traits[0], np.log1p(near.traits[1]), *np.sqrt(near.ratios)]
    is_made = chance[rows] == 0
    scores = out_of_bag_chances(np.array(features).T[rows], is_made, rng)
    order = np.lexsort((near.ratios[:, rows].min(axis=0), -scores))
    clear, suspect = (
        np.append(0, np.cumsum((is_made - factor * chance[rows])[order]))
        for factor in (_CLEAR, _SUSPECT)
    )
    count = clear.argmax() if clear.max() >= _LUCK * chance.max() else 0
    return rows[order[:count]], rows[order[: suspect.argmax()]]
