"""Reading the TU format."""

import pytest

import kernellearn as kl
from kernellearn.graphs import read_tu

REQUIRED = {"A": "1, 2\n2, 1\n2, 3\n3, 2\n4, 5\n5, 4\n", "graph_indicator": "1\n1\n1\n2\n2\n3\n"}


def folder_with(folder, **files):
    for part, text in (REQUIRED | files).items():
        if text is not None:
            (folder / f"TOY_{part}.txt").write_bytes(text.encode())
    return folder


def test_every_kind_of_file(tmp_path):
    graphs, labels = read_tu(
        folder_with(
            tmp_path,
            graph_labels="\ufeff1\r\n-1\r\n1\r\n\r\n",
            node_labels="0\n0\n2\n1\n0\n5",
            edge_labels="3\n3\n4\n4\n0\n0\n",
            node_attributes="0.5, 1\n" * 6,
            graph_attributes="1.5\n2.5\n3.5\n",
        )
    )
    assert labels.tolist() == [1, -1, 1]
    assert [list(graph.edges(data="label")) for graph in graphs] == [
        [(0, 1, 3), (1, 2, 4)],
        [(0, 1, 0)],
        [],
    ]
    assert dict(graphs[1].nodes(data="label")) == {0: 1, 1: 0}
    assert graphs[2].nodes[0] == {"label": 5, "attributes": (0.5, 1.0)}
    assert graphs[2].graph["attributes"] == (3.5,)


def test_labels_and_even_edges_are_optional(tmp_path):
    graphs, labels = read_tu(str(folder_with(tmp_path, A="")))
    assert labels is None
    assert [(len(graph), graph.size()) for graph in graphs] == [(3, 0), (2, 0), (1, 0)]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"graph_indicator": None}, "must hold one file named"),
        ({"A": None}, "TOY_A.txt cannot be read"),
        ({"A": "1, two\n"}, "TOY_A.txt cannot be read.*two"),
        ({"A": "1, 2, 3\n"}, "2 numbers on each line"),
        ({"A": "0, 1\n"}, "edge 0, 1.*from 1 to 6"),
        ({"A": "1, 2\n3, 4\n"}, "edge 3, 4.*one graph"),
        ({"graph_indicator": "0\n1\n"}, "counting from 1"),
        ({"graph_indicator": "1\n999999999999\n"}, "counting from 1"),
        ({"node_labels": "1\n2\n"}, "2 lines, but there are 6 nodes"),
    ],
)
def test_damaged_data_sets(tmp_path, files, words):
    with pytest.raises(kl.InputError, match=words):
        read_tu(folder_with(tmp_path, **files))


def test_a_missing_folder(tmp_path):
    with pytest.raises(kl.InputError, match="folder must be"):
        read_tu(tmp_path / "absent")
