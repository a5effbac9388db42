"""The vendor's tables of boundary values, which manual/boundaries.txt holds, against a2."""

from itertools import cycle, islice

from manual_rows import ANY, DATA, Row, check

WAIT = " PipeBarrier<PIPE_ALL>(); "
SCALAR_CALLS = ("Adds", "Muls", "Maxs", "Mins", "LeakyRelu", "Axpy", "Compares")
# Where each operand of a table goes.
TENSORS = {"Axpy": "abd", "MulAddDst": "abd", "FusedMulAdd": "adb", "MulAddRelu": "adb"}
# The casts that can lose nothing, or are scaled, take no mode of rounding.
UNROUNDED = (
    "half<int4b_t half<int8_t half<uint8_t float<half float<int16_t float<bfloat16_t "
    "half<int32_t int16_t<int32_t int64_t<int32_t int32_t<int64_t"
)


def entries(lines):
    """The operands and the result of each entry."""
    columns = None
    for line in lines:
        left, results = (side.split() for side in line.split("|"))
        if not left:
            columns = results
        elif columns:
            for operands in left:
                for column, result in zip(columns, results, strict=True):
                    if result != ANY:
                        yield [*operands.split(","), column], result
        else:
            for operands, result in zip(left, results * (len(left) // len(results)), strict=True):
                yield operands.split(","), result


def tables():
    for paragraph in (DATA / "boundaries.txt").read_text().split("\n\n"):
        lines = [line for line in paragraph.splitlines() if not line.startswith("#")]
        table = list(entries(line for line in lines if "|" in line))
        for calls, types in (line.split(":") for line in lines if ":" in line):
            for call in calls.split():
                yield from ((call, pair, table) for pair in types.split())


def lanewise(name, option, types, table):
    """One row for the whole table, or one for each value of a scalar."""
    takes_scalar = name in SCALAR_CALLS
    for scalar in dict.fromkeys(operands[1] if takes_scalar else None for operands, _ in table):
        chosen = [entry for entry in table if not takes_scalar or entry[0][1] == scalar]
        columns = zip(*(operands for operands, _ in chosen), strict=True)
        given = dict(zip(TENSORS.get(name, "ab"), columns, strict=False))
        sources = "a, b.GetValue(0)" if takes_scalar else "a, b" if "b" in given else "a"
        wanted = [result for _, result in chosen]
        if name.startswith("Compare"):
            code = f"{name}(c, {sources}, CMPMODE::{option}, 128);{WAIT}"
            code += "for (int i = 0; i < 64; i++) d.SetValue(i, c.GetValue(i / 8) >> i % 8 & 1);"
            yield Row(f"uint8_t {types} {types} uint8_t", code, wanted, given)
        else:
            yield Row(types.replace("<", " "), f"{name}(d, {sources}, 256);", wanted, given)


def cast(_, option, types, table):
    """Results of int4 are read back through half."""
    given, wanted = [operands[0] for operands, _ in table], [result for _, result in table]
    mode = f"RoundMode::CAST_{option or ('NONE' if types in UNROUNDED.split() else 'RINT')}"
    nibbles = "c.ReinterpretCast<int4b_t>()"
    if types == "half<int4b_t":
        assert given == ["MIN", "MAX"]
        yield Row("half uint8_t", f"Cast(d, {nibbles}, {mode}, 2);", wanted, {"c": [0x78]})
    elif types == "int4b_t<half":
        code = f"Cast({nibbles}, a, {mode}, 8);{WAIT}Cast(d, {nibbles}, RoundMode::CAST_NONE, 8);"
        yield Row("half", code, wanted, {"a": given})
    else:
        code = "SetDeqScale(half(1));" * (types == "half<int32_t") + f"Cast(d, a, {mode}, 8);"
        yield Row(types.replace("<", " "), code, wanted, {"a": given})


def reduction(name, option, types, table):
    lanes = 128 if types == "half" else 64
    if option:
        count = lanes // 8 if name == "ReduceDataBlock" else lanes
        code = f"{name}<ReduceType::{option}>(d, a, {lanes}, 1, 1, 1, 8);"
    else:
        count = 256 if types == "half" else 64
        code = f"{name}(d, a, b, {count});"
    for operands, result in table:
        pattern = ",".join(operands)
        if pattern.endswith("*"):
            values = list(islice(cycle(pattern[:-1].split(",")), count))
        else:
            values = pattern.replace("+", ",").split(",")
            at = values.index("ones")
            values[at : at + 1] = ["1"] * (count + 1 - len(values))
        yield Row(types, code, [result], {"a": values})


def atomic(name, _, types, table):
    code = f"auto gm = home<half>(out, 0); {name}<half>(); DataCopy(gm, a, 64);"
    code += f"SetAtomicNone();{WAIT}DataCopy(d, gm, 64);"
    old, new = zip(*(operands for operands, _ in table), strict=True)
    for given in ({"d": old, "a": new}, {"d": new, "a": old}):
        yield Row(types, code, [result for _, result in table], given)


def rows():
    kinds = {"Cast": cast, "Reduce": reduction, "SetAtomic": atomic, "": lanewise}
    for call, types, table in tables():
        name, _, option = call.rstrip(">").partition("<")
        kind = next(kinds[start] for start in kinds if name.startswith(start))
        yield from kind(name, option, types, table)
        if name == "Adds":  # the manual has CreateVecIndex add as this does
            for first, result in ((x, result) for (x, y), result in table if y == "0"):
                yield Row(types, "CreateVecIndex(d, a.GetValue(0), 8);", [result], {"a": [first]})


def test_every_entry_of_the_tables(ascendc):
    check(ascendc, list(rows()), "a2")
