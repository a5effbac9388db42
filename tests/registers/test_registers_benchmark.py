"""No register call, type or mode escapes the table of bench/register_calls.py. Nothing is timed."""

from contextlib import closing

import pytest


@pytest.fixture
def table(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "bench")
    import register_calls

    return register_calls


@pytest.fixture
def engine(table, build):
    with closing(table.Engine(build)) as running:
        yield running


def test_each_call_has_rows_that_run_clean(table, engine):
    rows = list(table.accepted_rows(engine))
    assert {row.call for row in rows} == table.DECLARED == set(table.CALLS)
    assert {row.dtype for row in rows} == set(table.DTYPES)
    for call, axis in ("reg_load", table.LOADS), ("reg_cast", table.ROUNDINGS):
        assert {row.choices[0] for row in rows if row.call == call} == set(axis)


def test_an_operation_without_a_reference_is_an_error(table, engine, monkeypatch):
    monkeypatch.setattr(table, "DECLARED", {"reg_compute"})
    monkeypatch.delitem(table.OPERATIONS, "log10")
    with pytest.raises(LookupError, match="reg_compute log10 half has no reference"):
        list(table.accepted_rows(engine, "no such name"))
