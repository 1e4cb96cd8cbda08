import datetime
import re
import shutil
import subprocess
import zipfile

import openpyxl
import pandas as pd
import pytest

from cvlib import load
from cvlib.tables.kinds import SAMPLED

CLEAN = (
    "price,area,kind\n1200.5,3.25,flat\n980,-1.5,house\n1500,2,flat\n700.25,10,barn\n"
)
X = pd.DataFrame(
    {
        "area": [3.25, -1.5, 2, 10],
        "kind=flat": [1.0, 0, 1, 0],
        "kind=house": [0.0, 1, 0, 0],
    }
)
Y = pd.Series([1200.5, 980, 1500, 700.25], name="price")
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "both marks": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("1200", "1.200")
    .replace("1500", "1.500"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("1500", '"1,500"'),
    "thousands alone": CLEAN.replace("1200.5", "1200.50").replace("1500", '"1,500"'),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("house\n", "house\n\n,,\n  \n") + "\n\n",
    "title": "Sales, by area\nprice\n\n" + CLEAN,
    "padded title": "Price,,\n,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "invisible padding": CLEAN.replace("flat", "flat\0", 1).replace(
        "area", "\u200barea"
    ),
    "padded numbers": CLEAN.replace("3.25", "3.25\0").replace("980", "\u200b980"),
    "true minus": CLEAN.replace("-", "−"),
    "separated by spaces": CLEAN.replace(",", "   "),
    "control character": CLEAN.replace("area", "ar\x01ea"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, response="price", predictors=None, **options):
        (tmp_path / "my.csv").write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
        return load(tmp_path / "my.csv", response, predictors, **options)

    return read


def assert_clean(result):
    pd.testing.assert_frame_equal(result[0], X)
    pd.testing.assert_series_equal(result[1], Y)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it(form, read):
    assert_clean(read(SAVED_AS[form], " PRICE "))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    rows = [
        ["price", "area ", "kind"],
        [1200.5, 3.25, "flat"],
        [],
        [980, "-1.5", "house"],
        [1500, 2, "flat"],
    ]
    for row in [["Sales"], [], *rows, [700.25, 10, "barn"]]:
        sheet.append(row)
    book.save(tmp_path / "my.xlsx")
    assert_clean(result := load(tmp_path / "my.xlsx", "Price"))
    assert list(result[0].attrs["lines"]) == [4, 6, 7, 8]


@pytest.mark.parametrize(("header", "names"), [("", "1234"), ("name", "abcd")])
def test_row_names_are_left_out_with_a_warning(header, names, read):
    text = "".join(
        f"{name},{line}\n"
        for name, line in zip([header, *names], CLEAN.splitlines(), strict=True)
    )
    with pytest.warns(UserWarning, match="row names|identifies the rows"):
        assert_clean(read(text))


def test_predictors_keep_their_order_and_factors_stay_together(read):
    table, _ = read(CLEAN, predictors=["Kind", "area"])
    assert table.attrs["terms"] == {
        "kind": ["kind=flat", "kind=house"],
        "area": ["area"],
    }
    assert read(CLEAN.replace("3.25", ""), predictors=["kind"])[0].shape == (4, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-1.5", "unknown"), "'area' has 'unknown' on line 3"),
        ("Title\n\n" + CLEAN.replace("-1.5", ""), r"1 in 'area' \(line 5 is empty"),
        (
            CLEAN.replace("flat", '"a\nflat"').replace("-1.5", "NA"),
            "'area' .line 4 is 'NA'",
        ),
        (CLEAN.replace("barn", ""), "'kind' .line 5 is empty"),
        (CLEAN.replace("barn", "\u200b"), "'kind' .line 5 is empty"),
        (CLEAN.replace("980", "inf"), "'price' has 'inf' on line 3"),
        (CLEAN.replace("price", "prize"), "no column 'price'.*Did you mean 'prize'"),
        (CLEAN.replace("kind", "area"), "ambiguous"),
        (CLEAN.replace("3.25", "3,25"), "line 2 has a value"),
        ("price,a\n" + "1,2\n" * 200 + "1,2,3\n", "line 202"),
        ("price;area\n1.200;3\n980;4\n", "'1.200' on line 2: ambiguous"),
        ('price,area\n"1,200",3\n980,4\n', "'1,200' on line 2: ambiguous"),
        ("price,size\n1,5 kg\n2,700 g\n3,6 kg\n", "'700 g' on line 3: mixed units"),
        ("price\tarea\n250.000\t1\n320.000\t2\n980\t3\n", "'250.000' on line 2: ambig"),
        ('price,kind,area\n1,a,2\n3,",4\n5,",6\n7,b,8\n', "line 3 has a lone quote"),
        (CLEAN.replace("house", '""""'), "on line 3: a ditto mark"),
        (CLEAN + "1095.19,3.44,Average\n", "line 6 looks like a total or an average"),
        (CLEAN + "4380.75,13.75,\n", "line 6 looks like a total"),
        (CLEAN + "#N/A,#N/A,#N/A\n", "line 6 is '#N/A'"),
        ("price,area\nr1,1,2\nr2,3,4\n", "rows begin with names"),
        (CLEAN.replace("barn", "café").encode("cp1252"), "not UTF-8"),
        (
            CLEAN.replace("flat", "aa").replace("barn", "Aa"),
            "'Aa' on line 5: ambiguous",
        ),
        (CLEAN + "4380.75,13.75,Total\n", "line 6 looks like a total"),
        ("price,area\n", "no rows"),
        ("", "empty"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(text, message, read):
    with pytest.raises(ValueError, match=f"my.csv: .*{message}"):
        read(text)


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def test_r_s_write_table(read):
    header, *rows = CLEAN.replace(",", " ").splitlines()
    text = "\n".join([header, *(f'"{at}" {row}' for at, row in enumerate(rows, 1))])
    with pytest.warns(UserWarning, match="row names"):
        assert_clean(read(text))


@pytest.mark.parametrize("other", ["1,2", "01.02"])
def test_a_column_not_in_use_is_no_evidence_of_the_mark(other, read):
    columns = {"price": ["250,000", "320,000"], "other": [other] * 2}
    with pytest.raises(ValueError, match="ambiguous"):
        read(table(**columns), predictors=[])
    assert read(table(**columns, a=[1.5, 2]), predictors=[])[1][0] == 250_000


@pytest.mark.parametrize(
    "form", ["{} m²", "USD {}", "${}", "{}%", "{} €", "{}kg", "{} m2"]
)
def test_one_unit_down_a_column(form, read):
    cells = [form.format(number) for number in ("282,700", "5.5", "-7")]
    with pytest.warns(UserWarning, match="read as numbers"):
        X, y = read(table(price=cells, size=cells))
    assert X["size"].tolist() == y.tolist() == [282_700, 5.5, -7]


@pytest.mark.parametrize(
    "levels",
    [
        ["Q1", "Q2"],
        ["1st", "2nd"],
        ["1a", "2b"],
        ["18-24", "25-34"],
        ["Group 1", "Group 2"],
    ],
)
def test_codes_with_digits_stay_categories(levels, read):
    X, _ = read(table(price=[3, 1, 4, 1, 5, 9], code=levels * 3))
    assert list(X) == [f"code={levels[1]}"]


@pytest.mark.parametrize(
    ("cells", "step"),
    [
        (["2024-01-02", "2024-01-13"], 11),
        (["1/2/2024", "1/13/2024"], 11),
        (["2/1/24", "13/1/24"], 11),
        (["02.01.2024", "03.01.2024"], 1),
        (["2 Jan 2024", "Jan 5, 2024"], 3),
        (["2024-01-02T00:00:00Z", "2024-01-02 12:00"], 0.5),
        (["2024-01", "2024-02"], 31),
        (["9:30 AM", "1:00 PM"], 3.5),
        (["1:30", "36:00"], 34.5),
    ],
)
def test_dates_are_left_out_unless_asked_for(cells, step, read):
    text = table(price=[1, 5], when=cells)
    with pytest.warns(UserWarning, match="'when' is left out: it holds dates"):
        assert read(text)[0].shape == (2, 0)
    with pytest.warns(UserWarning, match="read as numbers"):
        assert read(text, predictors=["when"])[0]["when"].diff()[1] == step


def test_an_ambiguous_date_is_refused_only_if_asked_for(read):
    with pytest.raises(ValueError, match=r"'1/2/2024'.*order of day and month"):
        read(table(price=[1, 5], when=["1/2/2024", "3/4/2024"]), predictors=["when"])


def test_identifiers_are_left_out_and_years_stay(read):
    rows = range(160)
    text = table(
        price=[row**2 for row in rows],
        ID=[row + 1 for row in rows],
        patient=[row + 101 for row in rows],
        name=[f"house{min(row, 158)}" for row in rows],
        year=[1847 + row for row in rows],
        rooms=[row % 5 for row in rows],
    )
    with pytest.warns(UserWarning, match="identifies the rows") as notes:
        assert list(read(text)[0]) == ["year", "rooms"]
    assert len(notes) == 3
    assert list(read(text, predictors=["id"])[0]) == ["ID"]


def test_missing_values_are_counted_or_dropped(read):
    text = table(
        price=[3, None, 4, 1, 5, 9],
        a=[1, 2, "NA", "?", 5, 3],
        b=[2, 7, 1, 8, None, 8],
        notes=["odd", *[None] * 5],
    )
    with pytest.raises(
        ValueError, match=r"5 in 'notes'.*2 in 'a'.*1 in 'price'.*'drop'"
    ):
        read(text, predictors=["a", "b", "notes"])
    with pytest.warns(UserWarning) as notes:
        X, y = read(text, missing="drop", exclude=["b"])
    assert (
        list(X) == ["a"] and y.tolist() == [3, 5, 9] and X.attrs["lines"] == (2, 6, 7)
    )
    assert "empty in 5 of 6 rows" in str(notes[0].message)
    with pytest.raises(ValueError, match="4 of 6 rows have missing values: 2 in 'a'"):
        read(text, missing="drop")


def test_case_variants_are_one_category_and_a_text_response_is_a_label(read):
    text = table(
        price=["Yes", "No", "yes", "no", "Yes"],
        kind=["flat", "Flat", "FLAT", "barn", "flat"],
    )
    with pytest.warns(UserWarning, match="one category"):
        X, y = read(text)
    assert X["kind=flat"].tolist() == [1, 1, 1, 0, 1]
    assert y.tolist() == ["Yes", "No", "Yes", "No", "Yes"]


def workbook(path, rows, hidden=None):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("shown")
    for row in rows:
        sheet.append(row)
    for row in hidden or ():
        book.worksheets[0].append(row)
    book.worksheets[0].sheet_state = "hidden"
    book.active = 1
    book.save(path)
    return path


TYPED = [
    ["price", "twice", "day", "clock", "span"],
    *(
        [
            price,
            f"=2*{row}",
            datetime.date(2024, 1, row),
            datetime.time(row),
            datetime.timedelta(hours=9 * row),
        ]
        for row, price in enumerate([1.125, 3.125, 2, "1,5"], 1)
    ),
]


def test_formulas_with_no_stored_value_are_named(tmp_path):
    path = workbook(
        tmp_path / "my.xlsx", [["price", "a"], [1, 2], [5, 3], ["=1+1", "=2+2"]]
    )
    with pytest.raises(ValueError, match="line 4 is 'a formula with no stored value'"):
        load(path, "price")


@pytest.mark.filterwarnings("ignore:column")
@pytest.mark.skipif(
    not shutil.which("soffice"), reason="there is no LibreOffice on PATH"
)
def test_a_workbook_that_libreoffice_saved(tmp_path):
    blank = ['=IF(1,"","")'] * 2
    path = workbook(tmp_path / "my.xlsx", [*TYPED, blank], hidden=[TYPED[0], [9] * 5])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir"]
    subprocess.run(
        [*command, tmp_path / "saved", path], check=True, capture_output=True
    )
    X, y = load(tmp_path / "saved/my.xlsx", "price", TYPED[0][1:])
    assert y.tolist() == [1.125, 3.125, 2, 1.5]
    assert X.diff().iloc[-1].tolist() == pytest.approx([2, 1, 1, 9])


@pytest.mark.parametrize("content", ["empty", "encrypted", "another zip"])
def test_a_broken_workbook(content, tmp_path):
    path = tmp_path / "my.xlsx"
    path.write_bytes(b"\xd0\xcf\x11\xe0" * (content == "encrypted"))
    if content == "another zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("notes.txt", "")
    with pytest.raises(ValueError, match=r"my.xlsx: it cannot be opened as a workbook"):
        load(path, "price")


def test_long_columns_of_text_are_known_from_a_sample_but_numbers_are_all_read(
    tmp_path,
):
    rows = range(2 * SAMPLED + 2)
    table = pd.DataFrame({"price": [row % 7 for row in rows]})
    table["name"] = [f"k{row}z" for row in rows]
    table["when"] = pd.date_range("2020", periods=len(rows), freq="h")
    table["cost"] = [f"${row}.50" for row in rows]
    table.to_csv(tmp_path / "my.csv", index=False)
    with pytest.warns(UserWarning) as notes:
        X, _ = load(tmp_path / "my.csv", "price")
    assert X.to_dict("list") == {"cost": [row + 0.5 for row in rows]}
    said = " ".join(str(note.message) for note in notes)
    assert re.search("'name' is left out: it identifies.*'when' .* holds dates", said)
    table.loc[1, "cost"] = "unknown"  # which the sample passes over
    table.to_csv(tmp_path / "my.csv", index=False)
    with pytest.raises(ValueError, match="'unknown' on line 3"):
        load(tmp_path / "my.csv", "price")
