"""Free text as a few columns of numbers, in which the `Spectrum` kernel is nearly a dot product."""

import numpy as np
import pandas as pd

from kernellearn.io.table import Column
from kernellearn.kernels.spectrum import Spectrum
from kernellearn.pairs.gram import gram_product
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample, as_sample

_LANDMARKS, _COMPONENTS = 400, 12


def text_features(column: Column) -> Floats:
    """For each row, its text's length and its leading kernel principal components; NaN if missing.

    The components are those of a few hundred of the texts (the Nyström method). These are chosen
    by their hashes, so neither a row's table nor its place has a say.
    """
    codes, texts = pd.factorize(column.values, sort=True)
    if not len(texts):
        return np.full((len(codes), 1), np.nan)
    chosen = np.argsort(pd.util.hash_array(texts), kind="stable")[:_LANDMARKS]
    kernel, points = Spectrum(), _padded(texts)
    gram = kernel(points[chosen])
    centring = np.eye(len(chosen)) - 1 / len(chosen)
    variances, directions = np.linalg.eigh(centring @ gram @ centring)
    leading = np.flatnonzero(variances > 1e-9)[::-1][:_COMPONENTS]
    weights = directions[:, leading] / np.sqrt(variances[leading])
    components = gram_product(kernel, points, points[chosen], weights, Runner(progress=False))
    features = np.column_stack([np.log([len(text) + 1 for text in texts]), components.round(9)])
    # A missing value has the code -1, which picks the row of NaN.
    return np.asarray(np.vstack([features, np.full(features.shape[1], np.nan)])[codes])


def _padded(texts: np.ndarray) -> Sample:
    """With a space at either end, the first and last words have all their substrings too."""
    return as_sample([f" {text} " for text in texts], "text")
