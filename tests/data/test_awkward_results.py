"""Whatever a reader's notebook leaves in `result` comes back as it was, though netCDF 3 cannot hold it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from rfe_utils._data.results import decode, encode

TYPES = ["?", "i1", "i2", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16", "M8[ns]", "m8[ns]"]
RESERVED = ["data", "dimensions", "shape", "scale_factor", "_FillValue", "coordinates", "dtype", "λ", "units"]
AWKWARD = {
    "names": xr.Dataset({"λ": ("κ", [1.0]), "a/b": 1, "é": 2, 3: 4}, {"κ": [1], "常 数": ("κ", [2])}),
    "taken names": xr.Dataset({"λ": 1, "_u03bb": 2, "text": ("string1", ["a", "b"])}),
    "attributes": xr.Dataset({name: ("x", [2, 3], {name: 2}) for name in RESERVED}, attrs={"data": [1]}),
    "more attributes": xr.Dataset({"t": ("x", [2], {"units": "days since 2020-01-01", "a": {"b": None}})}),
    "empty": xr.Dataset({"a": (("x", "y"), np.ones((2, 0))), "b": ("z", np.array([], str))}, {"y": []}),
    "large": xr.Dataset({"seed": ("x", np.array([2**64 - 1], "uint64")), "flops": 2**53 + 1}),
    "types": xr.Dataset({kind: ("x", np.array([1, 200]).astype(kind)) for kind in TYPES}),
    "stacked": xr.Dataset({"a": (("N", "λ"), np.eye(2))}, {"N": [1, 2], "λ": [3, 4]}).stack(x=["N", "λ"]),
    "text": xr.Dataset({"a": ("x", ["", "常"]), "b": "", "c": ("x", np.array(["u", "v"], object))}),
}


def stored(result):
    return decode(encode(result), "mine.nc")


@pytest.mark.parametrize("name", AWKWARD)
def test_it_comes_back_identical(name):
    xr.testing.assert_identical(stored(AWKWARD[name]), AWKWARD[name].assign_attrs(format_version=1))


@pytest.mark.parametrize("dtype", TYPES)
@settings(max_examples=8)
@given(data=st.data(), name=st.text("aλ常😀 /_-1\n", max_size=3))
def test_any_array_under_any_name_keeps_its_values_and_type(dtype, data, name):
    values = data.draw(
        arrays.arrays(dtype, arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=2))
    )
    result = xr.Dataset({name: (["trial", name + "'"][: values.ndim], values)})
    assert (back := stored(result)[name]).dtype == dtype
    xr.testing.assert_identical(back, result[name])


def test_other_tools_still_see_units(tmp_path):
    (tmp_path / "a.nc").write_bytes(encode(xr.Dataset({"time": ("x", [1.0], {"units": "µs"})})))
    assert xr.load_dataset(tmp_path / "a.nc")["time"].attrs == {"units": "µs"}


def test_an_attribute_that_json_cannot_hold_is_kept_as_text():
    attrs = stored(xr.Dataset(attrs={"path": Path("a"), "pairs": {(1, 2): 3}, "n": np.arange(2)})).attrs
    assert attrs == {"path": "a", "pairs": "{(1, 2): 3}", "n": [0, 1], "format_version": 1}


@pytest.mark.parametrize(("name", "value"), [("models", object()), ("models", None), (("models", 1), 1)])
def test_objects_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match="models.*cannot be stored"):
        encode(xr.Dataset({name: ("x", np.array([value]))}))


@pytest.mark.parametrize(
    ("values", "remedy"),
    [(pd.date_range("2020", periods=2, tz="UTC"), "tz_convert"), (np.array(["a", None]), "fill any gap")],
)
def test_a_zone_or_a_gap_in_text_is_refused_and_never_dropped(values, remedy):
    with pytest.raises(ValueError, match=f"'mine'.*{remedy}"):
        encode(xr.Dataset({"mine": ("x", values)}))
