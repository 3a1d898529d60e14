"""From two groups of patients to the table for a paper, the next study's size, and safe sharing.

The data are the 442 diabetes patients of Efron, Hastie, Johnstone and Tibshirani ("Least Angle
Regression"), which scikit-learn ships. s1 to s6 are measurements of the blood serum.

    python examples/comparing_groups.py
"""

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes

import kernellearn as kl

patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
slow, fast = patients[progression <= 140], patients[progression > 140]

print("How do patients whose disease progressed fast differ, at equal age, sex and weight?")
comparison = kl.compare(slow, fast, covariates=["age", "sex", "bmi"])
table = comparison.to_frame()
print(table[["name", "effect", "effect_low", "effect_high", "qvalue"]].to_string(index=False))
print(*comparison.notes, sep="\n")

print("\nDoes blood sugar say anything of the progression, beyond weight, pressure and s5?")
print(kl.independence_test(patients["s6"], progression, given=patients[["bmi", "bp", "s5"]], rng=0))

print("\nWith 100 patients a side as a pilot, how many would show a difference in weight?")
size = kl.sample_size(slow["bmi"][:100], fast["bmi"][:100])
print(size)

print("\nA generator draws normal patients, but blurs 20 real ones instead. Does that show?")
rng, real = np.random.default_rng(0), patients.drop(columns="sex")
made = pd.DataFrame(rng.multivariate_normal(real.mean(), real.cov(), 400), columns=real.columns)
made[:20] = real[100:120].to_numpy() * rng.normal(1, 0.005, (20, real.shape[1]))
copies = kl.find_copies(real, made)
print(copies)

for name, result in {"groups": comparison, "sample_size": size, "copies": copies}.items():
    result.plot().savefig(f"{name}.png", dpi=100)
print("\nWrote groups.png, sample_size.png and copies.png.")
