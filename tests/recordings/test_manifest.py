import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import find_labelled
from hypothesis import given
from hypothesis import strategies as st

from support.formats import noise, write_raw

PLAIN = """path,label,rate,frequency,start,count,group
sub/a.cf32,Café 1,1000000,868100000,0,1500,x
sub/a.cf32,Café 1,1000000,868100000,1500,2500,y
é b_250k.cf32,007,,,,,x
"""
SEMICOLONS = PLAIN.replace(",", ";")
SAVED = {
    "plain": PLAIN.encode(),
    "Excel UTF-8": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel Windows": PLAIN.replace("/", "\\").encode("cp1252"),
    "Excel Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "old Mac": PLAIN.replace("\n", "\r").encode(),
    "German": SEMICOLONS.replace("1000000", "1.000.000,00").replace("1500", "1.500").encode(),
    "French": SEMICOLONS.replace("1000000", "1\u202f000\u202f000").replace(" 1", "\xa01").encode(),
    "scientific": SEMICOLONS.replace("868100000", "8,681E+08").encode(),
    "thousands": PLAIN.replace("1000000", '"1,000,000"').replace("1500", '"1,500"').encode(),
    "units": PLAIN.replace("1000000", "1 MS/s").replace("868100000", "868.1 MHz").encode(),
    "titles": f"sep=;\nMy recordings;;\n\n{SEMICOLONS};;;;;;\n".encode(),
    "headings": PLAIN.replace("path,label,rate", " File , LABEL ,Sample rate (Hz)").encode(),
    "padded": PLAIN.replace("\n", ",,\n").replace("007", '="007"').encode(),
    "aligned": PLAIN.replace("Café 1,", '"Café 1"  , ').encode(),
    "joined": PLAIN.replace("é b", PLAIN.splitlines()[0] + "\né b").encode(),
}


@pytest.fixture
def folder(tmp_path):
    write_raw(tmp_path / "sub/a.cf32", noise(5000))
    write_raw(tmp_path / "é b_250k.cf32", noise(999, 1))
    return tmp_path


@pytest.mark.parametrize("saved", SAVED)
def test_however_it_was_saved(saved, folder):
    (folder / "Manifest.CSV").write_bytes(SAVED[saved])
    found = find_labelled(folder)
    assert [(i.label, i.recording.sample_rate, i.recording.frequency, i.groups) for i in found] == [
        ("007", 250e3, None, {"group": "x"}),
        ("Café 1", 1e6, 868.1e6, {"group": "x"}),
        ("Café 1", 1e6, 868.1e6, {"group": "y"}),
    ]
    np.testing.assert_array_equal(found[2].recording.read(0, 9999), noise(5000)[1500:4000])


def test_options_fill_in_only_what_a_row_leaves_empty(folder):
    (folder / "list.csv").write_text(PLAIN)
    found = find_labelled(folder / "list.csv", rate=5e5)
    assert [item.recording.sample_rate for item in found] == [5e5, 1e6, 1e6]


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("label", "name", "no line names the columns label and path"),
        ("group", "file", "two columns give the path"),
        ("007", "", "line 4: it has no label"),
        ("007", "#N/A", "line 4: it has no label"),
        ("sub/a", "sub/z", "line 2: .*no such file"),
        ("1000000", "1,000,000", "line 2 has more cells"),
        ("1000000", "2.4", "line 2: .*too low for Hz"),
        ("1000000", "2.048", "line 2: .*2.048 is too low"),
        ("1000000", '"2,048 MS/s"', "line 2: .*can mean two things"),
        ("868100000", "868.100", "line 2: .*too low for Hz"),
        ("2500", "3501", "line 3: .*don't fit its 5000 samples"),
        ("1500,x", '1500,"x', "never closed"),
        ("sub/a", "~nobody_at_all/a", "line 2: .*no such file"),
        ("2500", "0.5", "line 3: .*whole number"),
        ("rate,", "rate (MHz),", "rate column is in mhz"),
        ("start,", "start (s),", "start column is in s"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(old, new, cause, folder):
    (folder / "list.csv").write_text(PLAIN.replace(old, new))
    with pytest.raises(RfclassError, match=f"list.csv: .*{cause}"):
        find_labelled(folder / "list.csv")


@given(label=st.text("aé€ÅÃ²μ℃№→传感器📡", min_size=1, max_size=8), rows=st.sampled_from([1, 30]))
def test_utf_8_is_never_taken_for_another_encoding(label, rows, folder):
    lines = "".join(f"é b_250k.cf32,{label},{10 * row},10\n" for row in range(rows))
    (folder / "list.csv").write_text(f"path,label,start,count\n{lines}", encoding="utf-8")
    assert [item.label for item in find_labelled(folder / "list.csv")] == [label] * rows
