"""Arrow reads the plain stretches of a long file. Python's reader alone is the reference."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.io import delimited
from kernellearn.io.reading import read_cells

ODD_LINES = [
    "", "  ", ",,", " , ,", "# remark", "# a,b,c", "#7,1,x", ",1,x", "id,v,say", "\ufeffid,v,say",
    " id , v , say", "1,2", "1,2,3,4", "1,2,3,", '1,2,"a, b"', '1,2, "a"', '1,2,"a\nb"', '1,2,"a',
    '1,2,"a"b', '1,2,5" pipe', '1,2,"say ""hi"""', '",2,x', "Source: log,,", "1,2,é", '"",,""',
]  # fmt: skip


def outcome(path, edge):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_LEAST_BLOCK", 100)
        patch.setattr(delimited, "_EDGE", edge)
        try:
            cells = read_cells(path)
        except kl.InputError as error:
            return str(error)
    columns = {
        key: [(cell or "").strip() for cell in c.to_pylist()] for key, c in cells.columns.items()
    }
    return columns, cells.lines.tolist(), cells.notes


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.dictionaries(st.integers(205, 260), st.sampled_from(ODD_LINES), max_size=3))
def test_blocks_give_the_same_cells_lines_notes_and_errors(tmp_path_factory, odd):
    rows = [odd.get(at, f"{at},{at % 7}.5,w{at % 3}") for at in range(300)]
    path = tmp_path_factory.getbasetemp() / "long.csv"
    path.write_text("\n".join(["Title", "id,v,say", *rows, "", "Source: log,,"]), "utf-8")
    assert outcome(path, edge=50) == outcome(path, edge=10**9)


def test_most_of_a_long_file_is_read_in_blocks(write):
    path = write("a,b\n" + '1.5,"x"\n2,y\n' * 20_000)
    # The first lines, one block, and the last lines.
    first, block, last = map(len, read_cells(path).columns["a"].chunks)
    assert block > 5 * (first + last)
