"""Graph kernels against GraKeL: the same Gram matrices, their times, and what they find in MUTAG.

    python -m benchmarks.graphs --data DIR [--quick] [--untimed]

DIR holds the folder MUTAG (Debnath et al., 1991) in the TU format. Times include computing the
features. GraKeL's conversion from networkx is done beforehand, and is not counted against it.
"""

import argparse
from functools import partial
from pathlib import Path

import grakel
import networkx as nx
import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score

import kernellearn as kl
from benchmarks.harness import best_time, print_table

COSTS = (1, 100)
KERNELS = {
    "Weisfeiler-Lehman": (kl.graphs.WeisfeilerLehman, partial(grakel.WeisfeilerLehman, n_iter=3)),
    "Shortest path": (kl.graphs.ShortestPath, grakel.ShortestPath),
}


def random_graphs(count, nodes):
    rng = np.random.default_rng(0)
    graphs = [nx.gnm_random_graph(nodes, 2 * nodes, seed=seed) for seed in range(count)]
    for graph in graphs:
        nx.set_node_attributes(
            graph, dict(enumerate(rng.integers(5, size=nodes).tolist())), "label"
        )
    return graphs


def both_grams(name, graphs, normalize=False):
    """Two functions that compute one Gram matrix: ours, and GraKeL's."""
    ours, theirs = KERNELS[name]
    converted = list(grakel.graph_from_networkx(graphs, node_labels_tag="label"))
    return (
        lambda: ours(node_label="label", normalize=normalize)(graphs),
        lambda: theirs(normalize=normalize).fit_transform(converted),
    )


def agreement_rows(graphs):
    for name in KERNELS:
        pairs = (both_grams(name, graphs, normalize) for normalize in (False, True))
        yield name, *(f"{np.abs(ours() - theirs()).max():.1g}" for ours, theirs in pairs)


def timing_rows(collections):
    for title, graphs in collections.items():
        for name in KERNELS:
            ours, theirs = both_grams(name, graphs)
            np.testing.assert_array_equal(ours(), theirs())  # and warms both up
            mine, peer = best_time(ours), best_time(theirs)
            yield title, name, f"{mine:.3f}", f"{peer:.3f}", f"{peer / mine:.1f}"


def mutag_rows(graphs, labels, repeats):
    """Each kernel is fixed in advance, and a family selects within each training fold."""
    x, y = (
        [g for g, label in zip(graphs, labels, strict=True) if label == side] for side in (1, -1)
    )
    subtrees = kl.graphs.WeisfeilerLehman(node_label="label")
    choices = {
        "Weisfeiler-Lehman": subtrees,
        "Weisfeiler-Lehman, no labels": kl.graphs.WeisfeilerLehman(),
        "Weisfeiler-Lehman, normalised": kl.graphs.WeisfeilerLehman(
            node_label="label", normalize=True
        ),
        "Shortest path": kl.graphs.ShortestPath(node_label="label"),
        "Degrees, all Gaussian bandwidths": kl.Bandwidths(
            kl.graphs.Descriptor("degree", kl.Gaussian())
        ),
    }
    for name, kernel in choices.items():
        pvalue = kl.two_sample_test(x, y, kernel, rng=0).pvalue
        svms = (kl.SoftMarginSVM(kernel, C=cost) for cost in COSTS)
        yield name, pvalue, *(accuracy(svm, graphs, labels, repeats) for svm in svms)


def accuracy(svm, graphs, labels, repeats):
    """The mean and the range of the 10-fold accuracy, over shuffles of the folds."""
    folds = (StratifiedKFold(10, shuffle=True, random_state=seed) for seed in range(repeats))
    means = [
        cross_val_score(svm, graphs, labels, cv=cv, error_score="raise").mean() for cv in folds
    ]
    return f"{np.mean(means):.1%} ({min(means):.1%} to {max(means):.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds MUTAG")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try it out")
    parser.add_argument("--untimed", action="store_true", help="leave out the table of times")
    options = parser.parse_args()
    graphs, labels = kl.graphs.read_tu(options.data / "MUTAG")

    print_table(["Largest difference from GraKeL", "Counts", "Normalised"], agreement_rows(graphs))
    if not options.untimed:
        collections = {"MUTAG": graphs}
        for count, nodes in [(20, 20)] if options.quick else [(1000, 30), (40, 200)]:
            collections[f"{count:,} graphs of {nodes} nodes"] = random_graphs(count, nodes)
        header = ["Graphs", "Kernel", "kernellearn (s)", "GraKeL (s)", "Times faster"]
        print_table(header, timing_rows(collections))
    print_table(
        ["Kernel on MUTAG", "p between classes", *(f"Accuracy, C = {cost}" for cost in COSTS)],
        mutag_rows(graphs, labels, repeats=1 if options.quick else 5),
    )


if __name__ == "__main__":
    main()
