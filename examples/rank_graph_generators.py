"""Rank graph generators by how closely they match a reference set.

    python examples/rank_graph_generators.py [--quick]

The usual score is the MMD between degree histograms under a Gaussian kernel, but the ranking
depends on the bandwidth. A wide kernel compares little but the mean histogram, and forgives a
generator that has no variety. The largest MMD over a family has no such knob: it scores each
generator by the kernel that exposes it best.
"""

import argparse

import networkx as nx
import numpy as np

import kernellearn as kl

NODES = 100
BANDWIDTHS = (0.03, 0.1, 0.3, 1.0)


def random_graph(mean_degree, rng):
    return nx.gnm_random_graph(NODES, round(NODES * mean_degree / 2), seed=int(rng.integers(2**31)))


def reference(rng):
    return random_graph(rng.uniform(2, 8), rng)


GENERATORS = {
    "faithful": reference,
    "too dense": lambda rng: random_graph(rng.uniform(4, 10), rng),
    "no variety": lambda rng: random_graph(4.5, rng),
    "extremes only": lambda rng: random_graph(rng.choice([2, 8]), rng),
}


def on_degrees(bandwidth=1.0):
    return kl.graphs.Descriptor("degree", kl.Gaussian(bandwidth))


def print_ranking(title, scores):
    ranks = np.argsort(np.argsort(scores)) + 1
    cells = (f"{score:.4f} ({rank})" for score, rank in zip(scores, ranks, strict=True))
    print(f"{title:<16}" + "".join(f"{cell:>15}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use fewer graphs")
    count = 60 if parser.parse_args().quick else 300

    rng = np.random.default_rng(0)
    real = [reference(rng) for _ in range(count)]
    generated = [[make(rng) for _ in range(count)] for make in GENERATORS.values()]

    print(f"Unbiased MMD² (and rank) against {count} reference graphs; lower is better\n")
    print(f"{'Bandwidth':<16}" + "".join(f"{name:>15}" for name in GENERATORS))
    for bandwidth in BANDWIDTHS:
        kernel = on_degrees(bandwidth)
        scores = [kl.mmd(real, fake, kernel, estimator="unbiased").mmd2 for fake in generated]
        print_ranking(str(bandwidth), scores)

    family = kl.Bandwidths(on_degrees())
    best = [kl.generalized_mmd(real, fake, family, estimator="unbiased") for fake in generated]
    print()
    print_ranking("All bandwidths", [result.mmd2 for result in best])
    print(f"{'  found at':<16}" + "".join(f"{r.kernel.kernel.bandwidth:>15.3g}" for r in best))
    print(f"\nA low score is no proof of a match. {kl.theory.is_characteristic(family).reason}")


if __name__ == "__main__":
    main()
