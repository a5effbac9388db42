"""No register call, type or mode escapes the table of bench/register_calls.py. Nothing is timed."""

import pytest


@pytest.fixture
def table(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "bench")
    import register_calls

    return register_calls


def test_each_call_has_rows_that_run_clean(table, build):
    rows = list(table.accepted_rows(table.Engine(build)))
    assert {row.call for row in rows} == table.DECLARED == set(table.CALLS)
    assert {row.dtype for row in rows} == set(table.DTYPES)
    for call, axis in ("reg_load", table.LOADS), ("reg_cast", table.ROUNDINGS):
        assert {row.choices[0] for row in rows if row.call == call} == set(axis)


def test_an_operation_without_a_reference_is_an_error(table, build, monkeypatch):
    monkeypatch.setattr(table, "DECLARED", {"reg_compute"})
    monkeypatch.delitem(table.OPERATIONS, "log10")
    with pytest.raises(LookupError, match="reg_compute log10 half has no reference"):
        list(table.accepted_rows(table.Engine(build), "no such name"))
