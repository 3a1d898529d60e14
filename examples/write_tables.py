"""Write two tables to compare, benign.csv and malignant.csv, into the current folder.

They are the Wisconsin diagnostic breast cancer data of Wolberg, Street and Mangasarian, which
come with scikit-learn: 30 measurements of the cell nuclei in each of 569 biopsies.
"""

import argparse

from sklearn.datasets import load_breast_cancer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="no effect; this is always quick")
    parser.parse_args()
    cancer = load_breast_cancer(as_frame=True)
    for label, diagnosis in enumerate(cancer.target_names):
        rows = cancer.data[cancer.target == label]
        rows.to_csv(f"{diagnosis}.csv", index=False)
        print(f"Wrote {diagnosis}.csv: {len(rows)} rows")
    print("Next: kernellearn compare benign.csv malignant.csv --html report.html")


if __name__ == "__main__":
    main()
