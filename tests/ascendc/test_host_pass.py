"""Host code does not see __CCE_AICORE__, and device code does."""

import numpy as np
import pytest
from harness import Kernels, output

STORE = "gm<int32_t>(out).SetValue(0, %s);"
FLUSH = "DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(gm<int32_t>(out));"


def stored(program, name):
    done = program.run(name)
    assert done.status == 0, done.stderr
    return output(done, np.int32, 1)[0]


@pytest.mark.parametrize(("chip", "version"), [("a2", 220), ("a5", 310)])
def test_each_side_sees_its_own_macros(ascendc, compiler, chip, version):
    kernels = Kernels("""
#if defined(__CCE_AICORE__) && __CCE_IS_AICORE__
struct Version { __aicore__ int get() { return __CCE_AICORE__; } };
constexpr int SIDE = 1;
#else
constexpr int SIDE = 2;
#endif
""")
    kernels.add("device", STORE % "Version().get() + 1000 * SIDE" + FLUSH)
    kernels.add_host("host", "aclrtMemset(out, 4, SIDE, 1);")
    program = ascendc.build(kernels.source(), chip, compiler=compiler)
    assert stored(program, "device") == 1000 + version
    assert stored(program, "host") == 2


def test_a_function_for_both_sides_has_two_bodies(ascendc):
    kernels = Kernels("""
__host__ __aicore__ inline int side() {
#ifdef __CCE_AICORE__
    return 1;
#else
    return 2;
#endif
}
""")
    kernels.add("device", STORE % "side()" + FLUSH)
    kernels.add_host("host", "aclrtMemset(out, 4, side(), 1);")
    program = ascendc.build(kernels.source())
    assert (stored(program, "device"), stored(program, "host")) == (1, 2)


def test_a_launch_under_the_macro_is_not_made(ascendc):
    kernels = Kernels()
    kernels.add("seven", STORE % 7 + FLUSH)
    kernels.add("nine", STORE % 9 + FLUSH)
    kernels.launches[0] = f"#if __CCE_AICORE__ >= 220\n{kernels.launches[0]}\n#endif"
    source = kernels.source()
    status, errors, _ = ascendc.cc(source, "a2", ["-fsyntax-only"], "g++")
    line = source[: source.index("seven<<<")].count("\n") + 1
    assert status == 0
    assert errors.count("warning") == 1
    assert f".asc:{line}: warning: this launch is never made" in errors
    program = ascendc.build(source)
    assert (stored(program, "seven"), stored(program, "nine")) == (0, 9)


@pytest.mark.parametrize("otherwise", ["", "#else\n#error only for A2"])
def test_device_code_under_the_macro_takes_one_pass(ascendc, otherwise):
    """With more, the device's global would not get the value that a function gives."""
    kernels = Kernels(f"""
static const int made = atoi("5");
#if __CCE_AICORE__ == 220
struct Inner {{ __aicore__ int get() {{ return made; }} }};
{otherwise}
#endif
__aicore__ inline int outer() {{ return Inner().get(); }}
""")
    kernels.add("kernel", f"#if __CCE_AICORE__ == 220\n{STORE % 'outer()'}\n#endif\n{FLUSH}")
    source = "#include <cstdlib>\n" + kernels.source()
    assert ascendc.cc(source, "a2", ["-fsyntax-only"], "g++")[:2] == (0, "")
    assert stored(ascendc.build(source), "kernel") == 5


def test_a_template_that_only_the_host_launches_has_no_code(ascendc):
    kernels = Kernels("template <int n> __global__ __vector__ void lost(GM_ADDR) {} // here\n")
    kernels.add_host("lost", "#ifndef __CCE_AICORE__\nlost<1><<<1, 0, nullptr>>>(out);\n#endif")
    done = ascendc.build(kernels.source()).run("lost")
    assert done.codes == ["invalid-argument"]
    assert done.findings[0]["sites"][0]["line"] == kernels.line_of("lost")
    assert "__CCE_AICORE__" in done.findings[0]["message"]
