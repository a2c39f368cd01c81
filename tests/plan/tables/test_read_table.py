"""Files as people save them give the clean file's table, or a message that names the cause."""

import csv
import errno
import re
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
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
    "aligned with spaces": (each_line(lambda i, line: "".join(f"{x:>8}" for x in line.split(","))), None),
    "one space between columns": (CLEAN.replace(",", " "), None),
    "currency": (each_line(lambda i, line: ",$".join(line.rsplit(",", 1)) if i else line), "without '$'"),
    "units": (each_line(lambda i, line: " kg,".join(line.rsplit(",", 1)) if i else line), "without 'kg'"),
    "an accountant's minus": (CLEAN.replace("-1.5", "(1.5)"), None),
    "a minus after the number": (CLEAN.replace("-1.5", "1.5-"), None),
    "the target in capitals": (CLEAN.replace("price", "PRICE"), None),
    "a row with no target": (CLEAN + "d,1,2,-\n", "Left out 1 row with no target: line 6"),
    "a padded footnote": (CLEAN + "Source: a shop,,,\n", "1 row with no target"),
    "excel": ("\ufeffsep=;\r\n" + GERMAN.replace("\n", "\r\n"), "decimal marks"),
}


@pytest.mark.parametrize(("content", "note"), SAME.values(), ids=SAME)
def test_forms_that_give_the_clean_table(read, content, note):
    inputs, target, notes = read(content)
    pd.testing.assert_frame_equal(inputs, X)
    assert target.tolist() == Y
    assert re.fullmatch("Read [45] rows and used 4.", notes[0])
    assert note in " ".join(notes) if note else notes[1:] == []


REFUSED = {
    "no header": (BODY, "no header.*pass header=False, target='4'"),
    "line numbers count empty rows": (CLEAN.replace("\nb,1.25", "\n\nb,x"), "line 4, holds 'x'"),
    "stray text": (
        CLEAN.replace(",9,", ",nine,"),
        r"column 'mass', line 4, holds 'nine'.*missing=\['nine'\]",
    ),
    "stray text in the target": (CLEAN.replace("-1.5", "free"), "column 'price', line 4, holds 'free'"),
    "infinity": (CLEAN.replace(",9,", ",inf,"), "line 4, holds 'inf'"),
    "a percentage among fractions": (CLEAN.replace("0.75", "75%"), "line 5, holds '75%'"),
    "unclear comma": ("m;price\n1,234;2\n5;4\n", "holds '1,234'.*decimal=','"),
    "unclear point": ("m;price\n1.234;2\n980;4\n", "may group thousands.*'1.234'"),
    "two decimal marks": ("m;price\n1,5;2.5\n5;4\n", "holds '1,5'"),
    "bare decimal commas": (CLEAN.replace(".", ","), "Line 2 has 6 cells for 4 columns.*decimal comma"),
    "short row": (CLEAN + "a,1\n", r"Line 6 has 2 cells.*skip_lines=\[6\]"),
    "row names without a column name": (each_line(lambda i, line: f"{i},{line}" if i else line), "a name"),
    "repeated target": (CLEAN.replace("length", "price"), "More than one column is called 'price'"),
    "repeated header": (CLEAN + CLEAN, "Line 6 repeats the header"),
    "total": (CLEAN + "Total,4.5,39,7.75\n", "summary.*line 6"),
    "total with no label": (CLEAN + 2 * BODY + ",13.5,117,23.25\n", "Line 14 looks like a summary"),
    "no target at all": ("m,price\n1,\n2,NA\n", "Every row has no target"),
    "unknown column": (CLEAN.replace("price", "prices"), "no column 'price'. Did you mean 'prices'"),
    "many marked numbers": (
        "m,price\n" + "".join(f"{i}.5{'*' * (i % 2)},1\n" for i in range(60)),
        r"'1.5\*'",
    ),
    "header only": (CLEAN.split("\n")[0], "no rows"),
    "empty": ("\n", "is empty"),
    "only delimiters": (",,\n,,\n", "only empty cells"),
    "one column": ("price\n1\n2\n", "single column"),
    "open quote": (CLEAN.replace("b", '"b'), "Line 3 opens a quote"),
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
    with pytest.raises(ValueError, match="header=True"):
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
    assert read("m;price\n1.234;2,5\n980;4\n", decimal=",")[0]["m"].tolist() == [1234, 980]


@pytest.mark.parametrize(
    ("cell", "delimiter"),
    [
        ("1,234,567.5", ","),
        ("12,34,567.5", ","),
        ("1'234'567.5", ";"),
        ("1.234.567,5", ";"),
        ("1\u202f234\u202f567,5", ";"),
    ],
)
def test_thousands_separators(read, cell, delimiter):
    assert read(f'm{delimiter}price\n"{cell}"{delimiter}2\n5{delimiter}4\n')[0]["m"].tolist() == [
        1234567.5,
        5,
    ]


def test_a_comma_that_separates_cells_is_no_decimal_mark_unless_the_numbers_show_it(read):
    inputs, _, notes = read('m,price\n"1,234",2\n5,4\n')
    assert inputs["m"].tolist() == [1234, 5] and "thousands separator in 'm'" in notes[1]


@pytest.mark.parametrize("mark", ["", "NA", "?", "-", "–", " - ", ".", "#N/A", "#DIV/0!", "None"])
@pytest.mark.parametrize("rows_before", [0, 60], ids=["early", "late"])
def test_marks_for_a_gap(read, mark, rows_before):
    inputs, _, _ = read(CLEAN + rows_before // 4 * BODY + f"a,{mark},1,1\n" + BODY)
    assert np.flatnonzero(inputs["length"].isna()).tolist() == [4 + rows_before]


def test_a_dash_beside_a_plus_is_a_label(read):
    assert read("m,price\n1,+\n2,-\n3,+\n")[1].tolist() == list("+-+")
    assert read("m,price\n1,a\n2,-\n3,b\n")[1].tolist() == list("ab")


@pytest.mark.parametrize(
    "labels",
    [
        ["1. Poor", "2. Fair"],
        ["0-4", "5-9"],
        ["1989-90", "2001-02"],
        ["0", "1", "2", "3+"],
        ["2", "4", "more"],
    ],
    ids=lambda labels: labels[-1],
)
def test_labels_with_digits_are_categories(read, labels):
    inputs, _, _ = read("m,price\n" + "".join(f"{label},{i}\n" for i, label in enumerate(10 * labels)))
    assert inputs["m"].dtype == "category" and inputs["m"].tolist() == 10 * labels


TIMES = pd.Series(pd.date_range("2023-01-05 08:30", periods=40, freq="9D"))


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y"]
    + ["%d%b%Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"],
)
def test_dates_in_their_usual_spellings(read, spelling):
    content = pd.DataFrame({"day": TIMES.dt.strftime(spelling), "price": 1}).to_csv(index=False)
    assert read(content)[0]["day"].tolist() == (TIMES if "%M" in spelling else TIMES.dt.floor("D")).tolist()


def test_unclear_and_impossible_dates_are_refused(read):
    content = "day,price\n" + "".join(f"{1 + i % 12}/{1 + i // 4}/2024,1\n" for i in range(40))
    with pytest.raises(ValueError, match="day or the month.*line 2.*dates='month-first'"):
        read(content)
    assert read(content, dates="day-first")[0]["day"][1] == pd.Timestamp("2024-01-02")
    assert read(content, dates="month-first")[0]["day"][1] == pd.Timestamp("2024-02-01")
    with pytest.raises(ValueError, match="line 42, holds '31/2/2024'"):
        read(content + "31/2/2024,1\n")
    monthly = "day,price\n" + "".join(f"1/{1 + i % 12}/{2000 + i // 12},1\n" for i in range(40))
    assert read(monthly)[0]["day"][1] == pd.Timestamp("2000-02-01")


@pytest.mark.parametrize("quoted", [[100], [1000], [100, 300], [100, 101]], ids=str)
@pytest.mark.parametrize("column", [0, 3])
def test_no_row_is_lost_to_an_open_quote(read, quoted, column):
    rows = [["a", "1", "2", "3"] for _ in range(1000)]
    for line in quoted:
        rows[line - 2][column] = '"' + rows[line - 2][column]
    content = "kind,length,price,mass\n" + "".join(",".join(row) + "\n" for row in rows)
    with pytest.raises(ValueError, match=f"Line {quoted[0]} opens a quote") as refusal:
        read(content)
    assert refusal.value.remedy == {"skip_lines": quoted}
    assert len(read(content, skip_lines=quoted)[1]) == 1000 - len(quoted)


def test_a_cell_may_run_over_lines(read):
    inputs, target, notes = read(CLEAN.replace("b", '"b,\n""B"""').replace("c,", '5" c,'))
    assert inputs["kind"].tolist() == ["a", 'b,\n"B"', "a", '5" c'] and target.tolist() == Y
    assert "several lines from line 3" in notes[1]


@pytest.mark.parametrize("row", [100, 2**13])
def test_inch_marks_do_not_hide_a_cell_too_many(read, row):
    rows = ["1,bolt,2\n"] * (row + 50)
    rows[row] = '2,pipe 5", 6" long,3\n'
    with pytest.raises(ValueError, match=f"Line {row + 2} has 4 cells for 3 columns"):
        read("mass,kind,price\n" + "".join(rows))


@example('a",a"')
@example('a,"')
@given(st.text('a", ', min_size=1, max_size=8))
def test_quotes_split_a_line_as_in_the_csv_module_or_the_line_is_refused(tmp_path_factory, middle):
    path, line = tmp_path_factory.getbasetemp() / "quotes.csv", f"7,{middle},b"
    path.write_text("price,kind,grade\n" + "2,bolt,a\n" * 60 + line + "\n")
    cells = next(csv.reader([line], skipinitialspace=True))
    if len(cells) == 3 and cells[2] == "b":
        assert rfe.read_table(path, "price")[0]["grade"].tolist() == ["a"] * 60 + ["b"]
    else:
        with pytest.raises(ValueError, match="Line 62"):
            rfe.read_table(path, "price")


def test_columns_with_no_name_of_their_own_get_one(read):
    assert list(read(CLEAN.replace("length", ""))[0]) == ["kind", "(column 2)", "mass"]
    assert list(read(CLEAN.replace("length", "mass"))[0]) == ["kind", "mass", "mass (column 3)"]


FAULTS = ["a,oops,1,1", "a,1,?!,1", "a,1,1,free", "a,1", '"a,1,1,1', "a,inf,1,1", "kind,length,mass,price"]


@settings(max_examples=15)
@example(FAULTS)
@given(st.lists(st.sampled_from(FAULTS), min_size=1, unique=True))
def test_one_refusal_names_every_obstacle_and_its_remedy_gets_past_them_all(tmp_path_factory, faults):
    path = tmp_path_factory.getbasetemp() / "faults.csv"
    path.write_text(CLEAN + "".join(f"{fault}\n{BODY}" for fault in faults))
    with pytest.raises(ValueError) as refusal:
        rfe.read_table(path, "price")
    for line in range(6, 6 + 5 * len(faults), 5):
        assert f"line {line}" in str(refusal.value).lower()
    assert "--" not in str(refusal.value)
    remedy = eval(f"dict({str(refusal.value).rpartition(', pass ')[2]})", {})  # with nothing imported
    assert len(rfe.read_table(path, "price", **remedy)[1]) >= 4 + 4 * len(faults)


def test_flags_settle_columns_and_missing_cells(read):
    odd = CLEAN.replace(",7,", ",NA,")
    assert read(odd, categories=["mass"])[0]["mass"].tolist() == ["12", "NA", "9", "11"]
    inputs, target, notes = read(odd, drop=["mass"])
    assert (list(inputs), len(target), notes[1:]) == (["kind", "length"], 4, ["Left out as asked: 'mass'."])
    _, target, notes = read(odd, drop_missing=True)
    assert target.tolist() == [3.25, -1.5, 2]
    assert notes == ["Read 4 rows and used 3.", "Left out 1 row with missing cells: line 3."]
    assert read(CLEAN, missing=["7", "b"])[0].isna().sum().tolist() == [1, 0, 1]
    for options in [{"drop": ["weight"]}, {"categories": ["weight"]}]:
        with pytest.raises(ValueError, match="no column 'weight'"):
            read(CLEAN, **options)
    with pytest.raises(ValueError, match="is the target"):
        read(CLEAN, drop=["price"])


def test_npz(tmp_path):
    path = tmp_path / "table.npz"
    np.savez(path, kind=list("abac"), X=X[["length", "mass"]], y=np.c_[Y], extra=[1, 2])
    with pytest.raises(ValueError, match="'extra'.*drop="):
        rfe.read_table(path, "y")
    inputs, target, _ = rfe.read_table(path, "y", drop=["extra"])
    pd.testing.assert_frame_equal(inputs, X.set_axis(["kind", "X[0]", "X[1]"], axis=1))
    assert target.tolist() == Y


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.eye(2), "z": [1, 2]}, "no column 'y'.*'X', 'z'"),
        ({"X": np.eye(2), "y": np.eye(2)}, "must be a vector"),
        ({"X": [[1, np.inf], [1, 2]], "y": [1, 2]}, r"infinite: column 'X\[1\]', row 0"),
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
    monkeypatch.setattr("rfe_plan.tables.formats._BYTES_PER_CELL", 1e15)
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
    # An older pandas reads 17 digits, leading zeros included, and does not round them exactly.
    slack = {"rtol": 1e-12, "atol": 1e-300} if pd.__version__ < "3.1" else {"rtol": 0}
    np.testing.assert_allclose(np.c_[inputs, target], rows, **slack)


@given(st.text('y1.,;"\n ', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("x,y\n" + text)
    try:
        inputs, target, _ = rfe.read_table(path, "y", header=header)
    except ValueError as error:
        assert str(error).endswith((".", "?", "]", "'")) and "tokenizing" not in str(error)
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


@given(
    st.lists(st.sampled_from(["1", "2.5", "", "NA", "-3e2", "True", "oops", " 7", "$4", "inf"]), max_size=9)
)
def test_a_file_reads_alike_however_its_rows_are_shared_among_threads(tmp_path_factory, late):
    path = tmp_path_factory.mktemp("pieces") / "table.csv"
    path.write_text("x,y\n" + "".join(f"{cell},{i % 7}\n" for i, cell in enumerate([*range(60), *late])))

    def outcome():
        try:
            X, y, notes = rfe.read_table(path, "y")
        except ValueError as error:
            return str(error)
        return X.to_csv(), X.dtypes.tolist(), y.tolist(), notes

    whole = outcome()
    with patch("rfe_plan.tables.lines._AT_ONCE", 3):
        assert outcome() == whole
