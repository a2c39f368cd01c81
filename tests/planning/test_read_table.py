"""Files as people save them give the clean file's table, or a message that names the cause."""

import csv
import errno

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rfe_utils as rfe

CLEAN = "kind,length,mass,price\na,0.5,12,3.25\nb,1.25,7,4\na,2,9,-1.5\nc,0.75,11,2\n"
X = pd.DataFrame(
    {"kind": pd.Categorical(list("abac")), "length": [0.5, 1.25, 2, 0.75], "mass": [12.0, 7, 9, 11]}
)
Y = [3.25, 4, -1.5, 2]
BODY = CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change):
    return "".join(change(i, line) + "\n" for i, line in enumerate(CLEAN.splitlines()))


@pytest.fixture
def read(tmp_path):
    def read(content, target="price", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return rfe.read_table(path, target, **options)

    return read


SAME = {
    "clean": (CLEAN, None),
    "semicolons": (CLEAN.replace(",", ";"), None),
    "tabs": (CLEAN.replace(",", "\t"), None),
    "bom": ("\ufeff" + CLEAN, None),
    "crlf": (CLEAN.replace("\n", "\r\n"), None),
    "no final newline": (CLEAN.rstrip(), None),
    "spaces": (CLEAN.replace(",", " , "), None),
    "quoted": (each_line(lambda i, line: '"' + line.replace(",", '","') + '"'), None),
    "empty rows": ("\n" + CLEAN.replace("\nb", "\n\n,,,\nb") + "  \n", "4 empty rows"),
    "decimal commas": (GERMAN, "decimal marks"),
    "quoted decimal commas": (
        each_line(lambda i, line: '"' + line.replace(",", '"|"').replace(".", ",") + '"').replace("|", ","),
        "decimal marks",
    ),
    "title": ("Prices, 2024\n" + CLEAN, "1 line above the header"),
    "padded title": ("price,,,\nSource: a shop,,,\n" + CLEAN, "2 lines above the header"),
    "title as wide as the table": ("Prices, masses, lengths, kinds\n" + CLEAN, "1 line above"),
    "unnamed index": (each_line(lambda i, line: f"{i or ''},{line}"), "unnamed index"),
    "index saved twice": (each_line(lambda i, line: f"{i or 'Unnamed: 0'},{line}"), "unnamed index"),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), "empty and has no name"),
    "excel": ("\ufeffsep=;\r\n" + GERMAN.replace("\n", "\r\n"), "decimal marks"),
}


@pytest.mark.parametrize(("content", "note"), SAME.values(), ids=SAME)
def test_forms_that_give_the_clean_table(read, content, note):
    inputs, target, notes = read(content)
    pd.testing.assert_frame_equal(inputs, X)
    assert target.tolist() == Y
    assert note in " ".join(notes) if note else notes == []


REFUSED = {
    "no header": (BODY, "no header.*--no-header.*--target 4"),
    "empty cell": (CLEAN.replace(",7,", ",,"), "missing: column 'mass', line 3.*--drop-missing"),
    "NA": (CLEAN.replace(",7,", ",NA,"), "missing: column 'mass', line 3, holds 'NA'"),
    "missing category": (CLEAN.replace("\nc", "\n"), "missing: column 'kind', line 5"),
    "line numbers count empty rows": (CLEAN.replace("\nb,1.25", "\n\nb,x"), "line 4, holds 'x'"),
    "stray text": (CLEAN.replace(",9,", ",nine,"), "column 'mass', line 4, holds 'nine'"),
    "stray text in the target": (CLEAN.replace("-1.5", "free"), "column 'price', line 4, holds 'free'"),
    "infinity": (CLEAN.replace(",9,", ",inf,"), "line 4, holds 'inf'"),
    "units": ("m,price\n1 kg,2\n3 kg,4\n", "holds '1 kg'.*without units"),
    "currency": ("m,price\n1,$2\n3,$4\n", r"holds '\$2'"),
    "unclear comma": ("m;price\n1,234;2\n5;4\n", "holds '1,234'.*--decimal ,"),
    "unclear point": ("m;price\n1.234;2\n980;4\n", "may group thousands.*'1.234'"),
    "two decimal marks": ("m;price\n1,5;2.5\n5;4\n", "holds '1,5'"),
    "bare decimal commas": (CLEAN.replace(".", ","), "Line 2 has 6 cells for 4 columns.*decimal comma"),
    "short row": (CLEAN + "a,1\n", "Line 6 has 2 cells"),
    "row names without a column name": (each_line(lambda i, line: f"{i},{line}" if i else line), "a name"),
    "unnamed column": (CLEAN.replace("length", ""), "Column 2 has values but no name"),
    "repeated name": (CLEAN.replace("length", "mass"), "More than one column is called 'mass'"),
    "repeated header": (CLEAN + CLEAN, "line 6, holds 'length'"),
    "total": (CLEAN + "Total,4.5,39,7.75\n", "summary.*line 6"),
    "unknown column": (CLEAN.replace("price", "PRICE"), "no column 'price'. Did you mean 'PRICE'"),
    "header only": (CLEAN.split("\n")[0], "no rows"),
    "empty": ("\n", "is empty"),
    "only delimiters": (",,\n,,\n", "only empty cells"),
    "spaces between columns": (CLEAN.replace(",", " "), "single column"),
    "open quote": (CLEAN.replace("b", '"b'), "Line 3 has 1 cell"),
    "latin-1": (CLEAN.replace("b", "é").encode("latin-1"), "not UTF-8"),
    "utf-16": (CLEAN.encode("utf-16"), "not UTF-8"),
    "utf-16 without a bom": (CLEAN.encode("utf-16-le"), "not UTF-8"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_forms_that_are_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_flags_settle_the_header(read):
    inputs, target, _ = read(BODY, "4", header=False)
    pd.testing.assert_frame_equal(inputs, X.set_axis(["1", "2", "3"], axis=1))
    assert target.tolist() == Y
    numbered = "0,1,2,3\n" + BODY
    with pytest.raises(ValueError, match="--header"):
        read(numbered, "3")
    assert read(numbered, "3", header=True)[1].tolist() == Y
    assert read("400,410,420,price\n" + BODY)[1].tolist() == Y


def test_a_target_that_is_only_a_cell_is_not_a_header(read):
    with pytest.raises(ValueError, match="no column 'b'"):
        read(CLEAN, "b")
    with pytest.raises(ValueError, match="no header"):
        read(BODY, "b")


def test_flags_settle_the_decimal_mark(read):
    assert read("m;price\n1,234;2\n5;4\n", decimal=",")[0]["m"].tolist() == [1.234, 5]
    assert read("m;price\n1.234;2\n980;4\n", decimal=".")[0]["m"].tolist() == [1.234, 980]
    with pytest.raises(ValueError, match="'1.234'.*thousands"):
        read("m;price\n1.234;2,5\n980;4\n", decimal=",")


def test_flags_settle_columns_and_missing_cells(read):
    odd = CLEAN.replace(",7,", ",NA,")
    assert read(odd, categories=["mass"])[0]["mass"].tolist() == ["12", "NA", "9", "11"]
    inputs, target, notes = read(odd, drop=["mass"])
    assert (list(inputs), len(target), notes) == (["kind", "length"], 4, ["Left out as asked: 'mass'."])
    _, target, notes = read(odd, drop_missing=True)
    assert (target.tolist(), notes) == ([3.25, -1.5, 2], ["Left out 1 row with missing cells."])
    for options in [{"drop": ["weight"]}, {"categories": ["weight"]}]:
        with pytest.raises(ValueError, match="no column 'weight'"):
            read(CLEAN, **options)
    with pytest.raises(ValueError, match="is the target"):
        read(CLEAN, drop=["price"])


def test_npz(tmp_path):
    path = tmp_path / "table.npz"
    np.savez(path, kind=list("abac"), X=X[["length", "mass"]], y=np.c_[Y], extra=[1, 2])
    with pytest.raises(ValueError, match="'extra'.*--drop"):
        rfe.read_table(path, "y")
    inputs, target, _ = rfe.read_table(path, "y", drop=["extra"])
    pd.testing.assert_frame_equal(inputs, X.set_axis(["kind", "X[0]", "X[1]"], axis=1))
    assert target.tolist() == Y


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.eye(2), "z": [1, 2]}, "no column 'y'.*'X', 'z'"),
        ({"X": np.eye(2), "y": np.eye(2)}, "must be a vector"),
        ({"X": [[1, np.nan], [1, 2]], "y": [1, 2]}, r"missing: column 'X\[1\]', row 0"),
        ({"X": np.array([{}, {}]), "y": [1, 2]}, "Python objects"),
        (None, "not a .npz archive"),
    ],
)
def test_npz_that_is_refused(tmp_path, arrays, message):
    path = tmp_path / "table.npz"
    np.savez(path, **arrays) if arrays else path.write_text(CLEAN)
    with pytest.raises(ValueError, match=message):
        rfe.read_table(path, "y")


def test_a_file_too_large_for_memory_is_refused(read, monkeypatch):
    monkeypatch.setattr("rfe_utils._planning._files._BYTES_PER_CELL", 1e15)
    with pytest.raises(ValueError, match="GB"):
        read(CLEAN)


@given(
    rows=st.lists(st.tuples(*3 * [st.floats(allow_nan=False, allow_infinity=False)]), min_size=2, max_size=6),
    name=st.text("ab ,;'\"<$é", min_size=1, max_size=6).map(str.strip).filter(bool),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
)
def test_any_numbers_survive_exactly(tmp_path_factory, rows, name, delimiter, mark):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        cells = [[repr(value).replace(".", mark) for value in row] for row in rows]
        csv.writer(file, delimiter=delimiter).writerows([["x", name, "y"], *cells])
    inputs, target, _ = rfe.read_table(path, "y", decimal=mark)
    assert list(inputs) == ["x", name]
    np.testing.assert_array_equal(np.c_[inputs, target], rows)


@given(st.text('y1.,;"\n ', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("x,y\n" + text)
    try:
        inputs, target, _ = rfe.read_table(path, "y", header=header)
    except ValueError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert len(inputs) == len(target) > 0 and target.notna().all()


@pytest.mark.parametrize("name", ["mine.csv", "mine.npz", "absent/mine.csv"])
@pytest.mark.parametrize("caught", [ValueError, FileNotFoundError])
def test_a_missing_file_names_the_folder_and_the_remedy(name, caught, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(caught, match="^There is no file 'mine.*give its full path") as error:
        rfe.read_table(name, "y")
    assert f"in the folder {(tmp_path / name).parent}." in str(error.value)
    assert (error.value.errno, error.value.filename) == (errno.ENOENT, name)


def test_a_missing_file_is_looked_for_nearby(tmp_path, monkeypatch):
    (tmp_path / "book").mkdir()
    (tmp_path / "mine.csv").touch()
    monkeypatch.chdir(tmp_path / "book")
    with pytest.raises(ValueError, match="Did you mean") as error:
        rfe.read_table("mine.csv", "y")
    assert repr(str(tmp_path / "mine.csv")) in str(error.value)
    with pytest.raises(ValueError, match="Did you mean 'mine.csv'"):
        rfe.read_table("../Mine.csv", "y")
