"""How right floors, bays and clusters are: python -m benchmarks.patterns"""

import numpy as np

from benchmarks.common import print_table
from benchmarks.layouts import FAMILIES, cmp_facades, disturbed, drawn
from muntin.facade.layout import layout_of
from muntin.facade.patterns import cluster, most_like
from muntin.records.structure import structure_of


def counts(facade):
    structure = structure_of(facade)
    return len(structure.floors), len(structure.bays)


def vectors_of(facades):
    return np.array([layout_of(facade).vector for facade in facades])


def quality():
    from sklearn.metrics import adjusted_rand_score

    random = np.random.default_rng(7)
    families = [*FAMILIES] * 100
    truth = [drawn(family, random) for family in families]
    facades = [disturbed(facade, random) for facade, _, _ in truth]
    right = np.mean(np.equal([counts(f) for f in facades], [each[1:] for each in truth]), axis=0)
    found = cluster(vectors_of(facades))
    agreement = adjusted_rand_score(families, found.labels)
    print_table(
        ["drawn facades", "floors right", "bays right", "clusters", "adjusted Rand index"],
        [[len(facades), *right, f"{len(found)} of {len(FAMILIES)}", agreement]],
    )

    real = [facade for _, facade in cmp_facades("test")]
    known = vectors_of([*real, *(facade for _, facade in cmp_facades("train"))])
    pairs = [(n, disturbed(facade, random)) for n, facade in enumerate(real) for _ in range(5)]
    same = np.mean([np.equal(counts(real[n]), counts(copy)) for n, copy in pairs], axis=0)
    first = np.mean([most_like(known, layout_of(copy).vector)[0][0] == n for n, copy in pairs])
    print_table(
        ["disturbed CMP facades", "same floors", "same bays", f"original first of {len(known)}"],
        [[len(pairs), *same, first]],
    )


if __name__ == "__main__":
    quality()
