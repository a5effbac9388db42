/* The rewriter on damaged sources: it ends, it stays inside the text (which the sanitizers see),
 * and every line stays where it was. */
#include "unit.h"

#include "cc/rewrite.h"

static const char *const sound =
    "# 1 \"a b.asc\"\n"
    "namespace n { struct K { TQue<TPosition::VECIN, 1> q; __aicore__ inline void f() {\n"
    "    Add(a, b, c, 8); printf(\"<<<%d\", 1'000); pipe.InitBuffer(q, 2, 64); } }; }\n"
    "template <class T, int N = (2 > 1), class... R>\n"
    "__global__ __mix__(1, 2) void k(T *x, int (*f)(int), int y = 3, R... r) {\n"
    "    n::K o; o.f(); __ubuf__ float a[64], b[2][4];\n"
    "    __VEC_SCOPE__ { Mmad(a, b); }\n"
    "}\n"
    "# 9 \"/usr/include/x.h\" 1 3\n"
    "__simd_vf__ inline void v(__ubuf__ half *p) { const char *s = R\"x(>>> )\" \n )x\"; }\n"
    "extern \"C\" __global__ __aicore__ void e(__gm__ char *, __kfc_workspace__ char *w) {\n"
    "    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); }\n"
    "template <> bool operator<<<int>(S &, int);\n"
    "int main() { k<int, 2><<<8, nullptr,\n s>>>(x, f); ::e<<<(1 << 2), 0, 0>>>('\"', w); }\n";

static const char *const pieces[] = {"<<<",
                                     ">>>",
                                     "<",
                                     ">",
                                     "(",
                                     ")",
                                     "{",
                                     "}",
                                     "[",
                                     "]",
                                     ";",
                                     ",",
                                     "::",
                                     "...",
                                     "=",
                                     "\"",
                                     "'",
                                     "R\"(",
                                     "\\",
                                     "\n",
                                     "\r\n",
                                     "/*",
                                     "//",
                                     "#",
                                     "\n# 5 \"",
                                     "\n# 99999999999 \"x\"\n",
                                     "\xB5\x5C",
                                     " template ",
                                     " operator ",
                                     " struct ",
                                     " namespace ",
                                     " extern ",
                                     " printf ",
                                     " InitBuffer ",

                                     " __global__ ",
                                     " __aicore__ ",
                                     " __mix__ ",
                                     " __ubuf__ ",
                                     " __simd_vf__ ",
                                     " __simt_vf__ ",
                                     "(__ubuf__ float *)64",
                                     " __VEC_SCOPE__ "};

static void damage(Text *text) {
    Text old = *text;
    size_t at = (size_t)between(0, (int64_t)old.length);
    size_t cut = (size_t)between(0, between(0, 3) ? 3 : 200);
    *text = (Text){0};
    text_add_bytes(text, text_string(&old), at);
    char byte = (char)random_bits();
    if (between(0, 3))
        text_add(text, "%s", pieces[between(0, COUNT_OF(pieces) - 1)]);
    else
        text_add_bytes(text, &byte, (size_t)between(0, 1));
    if (at + cut < old.length) text_add_bytes(text, old.chars + at + cut, old.length - at - cut);
    text_free(&old);
}

/* Each line ends with a mark, which must be on the same line of the result. */
static void mark_lines(Text *text) {
    Text old = *text;
    *text = (Text){0};
    int line = 1;
    for (size_t i = 0; i < old.length; i++) {
        if (old.chars[i] == '\n') text_add(text, " @%d@@", line++);
        text_add_bytes(text, old.chars + i, 1);
    }
    text_free(&old);
}

/* A line that is inside an erased bracket loses its mark. */
static bool keeps_lines(const Text *source, const Text *result) {
    int lines = 0;
    for (size_t i = 0; i < source->length; i++) lines += source->chars[i] == '\n';
    int line = 1;
    for (size_t i = 0; i < result->length && line <= lines; i++) {
        if (result->chars[i] != '\n') continue;
        size_t start = i;
        while (start && result->chars[start - 1] != '\n') start--;
        char mark[32];
        size_t length = (size_t)snprintf(mark, sizeof mark, " @%d@@", line++);
        const char *text = result->chars + start;
        if (!memmem(text, i - start, mark, length) && i - start >= 2 &&
            !memcmp(result->chars + i - 2, "@@", 2))
            return false;
    }
    return line > lines;
}

static bool rewrites(const Text *source, Text *result) {
    Rewrite rewrite = {0};
    bool good = rewrite_source(&rewrite, text_string(source), source->length, result);
    CHECK(good || strstr(text_string(&rewrite.errors), "error: "), "no reason for a refusal");

    rewrite_free(&rewrite);
    return good;
}

int main(void) {
    int accepted = 0;
    enum { ROUNDS = 20000 };
    for (int round = 0; round < ROUNDS; round++) {
        Text source = {0};
        Text result = {0};
        text_add(&source, "%s", sound);
        for (int64_t i = round ? between(1, round % 10 ? 4 : 60) : 0; i > 0; i--) damage(&source);
        if (round % 2) mark_lines(&source);
        bool good = rewrites(&source, &result);
        CHECK(good || round, "the sound source is refused");
        CHECK(!good || keeps_lines(&source, &result), "round %d:\n%s\n%s", round,
              text_string(&source), text_string(&result));
        accepted += good;
        text_free(&source);
        text_free(&result);
    }
    CHECK(accepted > ROUNDS / 4 && accepted < ROUNDS, "%d were accepted", accepted);
    return 0;
}
