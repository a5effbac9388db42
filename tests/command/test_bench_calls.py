"""The benchmark's table of memory-vector calls leaves nothing out. Nothing here is timed."""

import ctypes

import pytest


@pytest.fixture
def table(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "bench")
    import vector_table

    return vector_table


@pytest.fixture
def library(build, sanitizers):
    if sanitizers:
        pytest.skip("Python cannot load a sanitized library")
    return ctypes.CDLL(str(build / "bench" / "libworkloads.so"))


def test_every_call_has_a_row(table, library):
    names = [case.name for case in table.cases(library)]
    assert len(names) == len(set(names))
    assert {"add float", "exp half (a5)", "cast int4 to half", "gather bf16"} <= set(names)


def test_an_operation_without_a_rival_is_an_error(table, library, monkeypatch):
    monkeypatch.delitem(table.WITH_TENSORS, "add")
    with pytest.raises(table.GapError, match="add half has no statement"):
        list(table.cases(library))


def test_a_new_family_is_an_error(table, library, monkeypatch):
    monkeypatch.setattr(table, "FAMILIES", ["newcomer"])
    with pytest.raises(table.GapError, match="newcomer has no row"):
        list(table.cases(library))
