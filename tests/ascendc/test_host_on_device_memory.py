"""Host code may not use memory from aclrtMalloc, and may use that from cv_device_alloc."""

import pytest
from harness import lines_of

pytestmark = pytest.mark.by_pointer

OPENING = """\
#include "acl/acl.h"
#include "kernel_operator.h"
#include "securec.h"
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <numeric>
#include <thread>
#include <unistd.h>
#include <vector>
struct Tiling { float values[24]; };
float host[64];
volatile float sink;
volatile int count = 64;
__global__ __vector__ void kernel() {}
"""

# Each uses `p`, which has 64 floats.
USES = {
    "load": ("reads", "sink = p[5];"),
    "store": ("writes", "p[63] = 1;"),
    "loop": ("reads", "for (int i = 0; i < count; i++) host[i] += 2 * p[i];"),
    "clearing_loop": ("writes", "for (int i = 0, n = count; i < n; i++) p[i] = 0;"),
    "half": ("reads", "sink = float(((half *)p)[3]);"),
    "struct_load": ("reads", "*(Tiling *)host = *(Tiling *)p;"),
    "struct_store": ("writes", "*(Tiling *)p = *(Tiling *)host;"),
    "memcpy_from": ("reads", "memcpy(host, p, 4 * count);"),
    "memcpy_to": ("writes", "std::memcpy(p, host, 64);"),
    "memcpy_built_in": ("reads", "__builtin_memcpy(host, p, 24); sink = host[count % 6];"),
    "memcpy_comma": ("writes", "memcpy(p, host, 24 * std::is_same_v<int, int>);"),
    "memcpy_text": ("writes", 'memcpy(p, "text", 4);'),
    "memcpy_constexpr": ("writes", '[=]() constexpr { if (p) __builtin_memcpy(p, "text", 4); }();'),
    "memcpy_cast": ("reads", "float &r = *p; int bits; std::memcpy(&bits, &r, 4); sink = bits;"),
    "memcpy_cast_to": ("writes", "float &r = *p; const int bits = 7; memcpy(&r, &bits, 4);"),
    "memcpy_cast_text": (
        "writes",
        'float &r = *p; static const char t[] = "abc"; memcpy(&r, &t, 4);',
    ),
    "memcpy_cast_long": (
        "reads",
        "Tiling t, &r = *(Tiling *)p; memcpy(&t, &r, 96); sink = *t.values;",
    ),
    "memcpy_one": ("reads", "float one; memcpy(&one, p, 4); sink = one;"),
    "memmove": ("writes", "memmove(p, host, 32);"),
    "memset": ("writes", "memset(p, 0, 256);"),
    "memset_one": ("writes", "memset(p, 0, 4);"),
    "memcmp": ("reads", "sink = memcmp(host, p, count);"),
    "fwrite": ("reads", "fwrite(p, 4, 64, stdout);"),
    "memcpy_s": ("writes", "memcpy_s(p, 256, host, 32);"),
    "fread": ("writes", "sink = fread(p, 4, 64, stdin);"),
    "write": ("reads", "sink = write(1, p, 256);"),
    "read": ("writes", "sink = read(0, p, 256);"),
    "ofstream": ("reads", 'std::ofstream("/dev/null").write((char *)p, 256);'),
    "ifstream": ("writes", 'std::ifstream("/dev/zero").read((char *)p, 256);'),
    "vector": ("reads", "std::vector<float> all(p, p + count); sink = all[count - 1];"),
    "copy": ("writes", "std::copy(host, host + 16, p);"),
    "fill": ("writes", "std::fill(p, p + count, 2.0f);"),
    "accumulate": ("reads", "sink = std::accumulate(p, p + count, 0.0f);"),
    "thread": ("reads", "std::thread([=] { sink = p[count - 1]; }).join();"),
}

SOURCE = (
    OPENING
    + "".join(
        f"__attribute__((noinline)) void by_{name}(float *p) {{ {statement} }}\n"
        for name, (_, statement) in USES.items()
    )
    + """
int main(int, char **argv) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    void *device, *other;
    aclrtMalloc(&device, 256, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(device, 256, 0, 256);
    if (argv[2][0] == 's') other = cv_device_alloc(256);
    else aclrtMallocHost(&other, 256);
    memset(other, 0, 256);
    kernel<<<1>>>();
    float *p = (float *)(argv[2][0] == 'd' ? device : other);
"""
    + "".join(f'    if (!strcmp(argv[1], "{name}")) by_{name}(p);\n' for name in USES)
    + "}\n"
)


@pytest.fixture(scope="module", params=["-O0", "-O2", "-O3 -D_FORTIFY_SOURCE=2 -fPIC"])
def program(request, ascendc, compiler):
    return ascendc.build(SOURCE, flags=request.param.split(), compiler=compiler)


@pytest.mark.parametrize("name", USES)
def test_a_use_is_reported_once_at_its_line(program, name):
    done = program.run(name, "device")
    (finding,) = done.findings
    assert (done.status, finding["code"], finding["severity"]) == (1, "out-of-bounds", "error")
    assert f"the host {USES[name][0]} device memory" in finding["message"]
    assert lines_of(finding) == [SOURCE[: SOURCE.index(f" by_{name}(")].count("\n") + 1]
    assert "aclrtMemcpy" in finding["hint"]
    for memory in ("shared", "pinned"):
        done = program.run(name, memory)
        assert (done.status, done.findings) == (0, [])


def test_copies_are_seen_in_a_source_with_no_kernel_that_is_built_for_size(ascendc, compiler):
    source = SOURCE.replace("__global__ __vector__ void kernel() {}", "")
    source = source.replace("kernel<<<1>>>();", "").replace('#include "kernel_operator.h"', "")
    program = ascendc.build(source, flags=["-Os"], compiler=compiler)
    for name in (name for name in USES if name.startswith(("mem", "vector"))):
        (finding,) = program.run(name, "device").findings
        assert f"the host {USES[name][0]} device memory" in finding["message"], name


def test_the_host_may_use_the_address_once_it_is_its_own_again(ascendc):
    source = """#include "acl/acl.h"
        #include <sys/mman.h>
        int main() {
            void *p;
            aclInit(nullptr), aclrtSetDevice(0);
            aclrtMalloc(&p, 4096, ACL_MEM_MALLOC_HUGE_FIRST);
            void *later[1024]; // the addresses of so many are held back
            for (void *&each : later) aclrtMallocHost(&each, 8);
            aclrtFree(p);
            for (void *each : later) aclrtFreeHost(each);
            if (mmap(p, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != p) return 3;
            return *(volatile int *)p;
        }"""
    done = ascendc.build(source).run()
    assert (done.status, done.findings) == (0, [])


def test_a_source_without_kernels_is_checked_if_it_includes_acl(ascendc):
    body = "float first(float *p) { return *p; }"
    for opening, is_checked in [('#include "acl/acl.h"\n', True), ("", False)]:
        status, errors, path = ascendc.cc(opening + body, "a2", ["-O2", "-S"], "g++")
        assert (status, errors) == (0, "")
        assert ("cv_host_will_read_" in path.read_text()) == is_checked


def test_a_kernel_may_be_called_read(ascendc):
    source = """#include "acl/acl.h"
        extern "C" __global__ __vector__ void read(int, GM_ADDR, long n) { printf("%ld", n); }
        int main() {
            uint8_t *p;
            aclInit(nullptr), aclrtSetDevice(0);
            aclrtMalloc((void **)&p, 64, ACL_MEM_MALLOC_HUGE_FIRST);
            read<<<1>>>(0, p, 7);
        }"""
    done = ascendc.build(source, flags=["-fvisibility=hidden"]).run()
    assert (done.status, done.stdout, done.findings) == (0, b"7", [])


def test_the_hosts_own_code_keeps_its_meaning(ascendc, compiler):
    source = """#include "acl/acl.h"
        #include <atomic>
        #include <cstdio>
        #include <cstring>
        #include <memory>
        #include <stdexcept>
        #include <thread>
        struct Own { int memset(int a, int b, const char *c) { return a + b + *c; } };
        int main() {
            auto total = std::make_shared<std::atomic<long>>(0);
            auto add = [total] { for (int i = 0; i < 100000; i++) ++*total; };
            std::thread first(add), second(add);
            first.join(), second.join();
            try { throw std::runtime_error("thrown"); }
            catch (const std::exception &error) { std::printf("%s ", error.what()); }
            std::printf("%ld %d", total->load(), Own().memset(1, 2, "\\3"));
        }"""
    done = ascendc.build(source, flags=["-O2"], compiler=compiler).run()
    assert (done.status, done.stdout) == (0, b"thrown 200000 6")


# ---- Pinned memory that a queued copy has the use of ----

COPIES = """#include "acl/acl.h"
#include <cstdio>
#include <cstring>
#include <numeric>
volatile int sink, count = 64;
int main(int, char **argv) {
    aclrtStream stream;
    int *device, *pinned;
    aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
    aclrtMalloc((void **)&device, 256, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(device, 256, 0, 256);
    aclrtMallocHost((void **)&pinned, 1 << 14);
    memset(pinned, 0, 1 << 14);
    auto copy = [&](int *p) {
        if (*argv[1] == 'u')
            aclrtMemcpyAsync(device, 256, p, 256, ACL_MEMCPY_HOST_TO_DEVICE, stream);
        else aclrtMemcpyAsync(p, 256, device, 256, ACL_MEMCPY_DEVICE_TO_HOST, stream);
    };
    copy(pinned + 2048);
    pinned[0] = sink = pinned[1];
    copy(pinned);
    if (argv[3][0] == 'w') aclrtSynchronizeStream(stream);
    if (!strcmp(argv[2], "load")) for (int i = 0; i < count; i++) sink = pinned[i];
    if (!strcmp(argv[2], "sum")) sink = std::accumulate(pinned, pinned + count, 0);
    if (!strcmp(argv[2], "fwrite")) fwrite(pinned, 4, 64, stdout);
    if (!strcmp(argv[2], "store")) for (int i = 0; i < count; i++) pinned[i] = i;
    if (!strcmp(argv[2], "memset")) memset(pinned + 63, 1, 64);
    if (!strcmp(argv[2], "beside")) for (int i = count; i < 2048; i++) pinned[i] += i;
    aclrtSynchronizeStream(stream);
    kernel<<<1>>>();
}
""".replace("int main", "__global__ __vector__ void kernel() {} int main")


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def copies(request, ascendc, compiler):
    return ascendc.build(COPIES, flags=[request.param], compiler=compiler)


@pytest.mark.parametrize("use", ["load", "sum", "fwrite", "store", "memset", "beside"])
@pytest.mark.parametrize("direction", ["up", "down"])
def test_the_host_waits_for_a_queued_copy(copies, direction, use):
    races = use in ("store", "memset") or (direction == "down" and use != "beside")
    done = copies.run(direction, use, "early")
    assert (done.status, done.codes) == ((1, ["race"]) if races else (0, []))
    if races:
        assert COPIES[: COPIES.index(f'"{use}"')].count("\n") + 1 in lines_of(done.findings[0])
        assert "aclrtSynchronizeStream" in done.findings[0]["hint"]
    assert copies.run(direction, use, "waits").status == 0
