"""Our ctypes declarations against the C declarations in the pinned wheel."""

import ctypes

import pytest
from pyghostty._ffi import ffi, lib

from cooee.holder import ghostty

STRUCTS = [
    each
    for each in vars(ghostty).values()
    if isinstance(each, type) and ctypes.Structure in each.__bases__
]


def test_constants():
    ours = {
        name: value
        for name, value in vars(ghostty).items()
        if name.isupper() and isinstance(value, int)
    }
    assert len(ours) > 20
    assert ours == {name: getattr(lib, "GHOSTTY_" + name) for name in ours}


@pytest.mark.parametrize("struct", STRUCTS)
def test_struct_layout(struct):
    name = "Ghostty" + struct.__name__
    assert ctypes.sizeof(struct) == ffi.sizeof(name)
    for field, _ in struct._fields_:
        path = (
            ("value", "coordinate", field)
            if struct is ghostty.Point and field in "xy"
            else (field,)
        )
        if not field.startswith("_"):
            assert getattr(struct, field).offset == ffi.offsetof(name, *path), field


@pytest.mark.parametrize("name", ghostty.CALLS)
def test_argument_sizes(name):
    theirs = ffi.typeof(ffi.addressof(lib, "ghostty_" + name)).args
    assert list(map(ctypes.sizeof, ghostty.CALLS[name])) == list(map(ffi.sizeof, theirs))
