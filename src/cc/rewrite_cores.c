/* Which cores a kernel runs on. Most kernels do not say, and the vendor's compiler then goes by the
 * instructions that they use. Here the kernel's names are followed to the declarations outside
 * functions and classes that have those names, and on from there. The positions and calls met on
 * the way say whether there is cube work, vector work or both. */
#include "cc/rewrite.h"

#define CUBE_POSITIONS "A1 A2 B1 B2 C1 C2 CO1 C2PIPE2GM L1 L0A L0B L0C BIAS FIXBUF"
#define VECTOR_POSITIONS "VECIN VECOUT VECCALC LCM UB"
#define CUBE_WORDS                                                                                 \
    "Mmad MmadMx Fixpipe LoadData MatmulImpl __cbuf__ __ca__ __cb__ __cc__ __biasbuf__ __fbuf__"
#define VECTOR_WORDS "__ubuf__ __simd_vf__ __simt_vf__ __VEC_SCOPE__"

typedef struct {
    int name, first, end;
    bool is_function;
    int seen_from; /* the last kernel that reached it */
} Declaration;

struct Declarations {
    VEC(Declaration) list;
    VEC(int) classes;
};

/* ---- The declarations ---- */

static bool is_class(const Rewrite *rewrite, int name) {
    const Tokens *tokens = &rewrite->tokens;
    for (size_t i = 0; i < rewrite->declarations->classes.count; i++)
        if (tokens_equal(token_at(tokens, rewrite->declarations->classes.items[i]),
                         token_at(tokens, name)))
            return true;
    return false;
}

/* A member that is defined outside its class counts as a part of that class. */
static int owner_of(const Rewrite *rewrite, int name) {
    const Tokens *tokens = &rewrite->tokens;
    if (!token_is(tokens, name - 1, "::")) return name;
    int owner = token_is(tokens, name - 2, ">") ? angle_opening(tokens, name - 2) - 1 : name - 2;
    return is_class(rewrite, owner) ? owner : name;
}

static int name_declared(Rewrite *rewrite, int first, int end) {
    const Tokens *tokens = &rewrite->tokens;
    int name = 0;
    bool names_class = false;
    for (int i = first; i < end && !token_among(tokens, i, "( [ { = : ;");
         i = token_after(tokens, i)) {
        int closing = angle_closing(tokens, i);
        if (closing)
            i = closing;
        else if (token_among(tokens, i, "__global__ __mix__ __attribute__ alignas decltype"))
            i++;
        else if (token_is_word(tokens, i) && !token_is(tokens, i, "final"))
            name = i;
        names_class |= token_among(tokens, i, "class struct union");
    }
    int *added = name && names_class ? VEC_PUSH(&rewrite->declarations->classes) : NULL;
    if (added) *added = name;
    return name ? owner_of(rewrite, name) : 0;
}

/* Of the system headers, which include ours, only device code is of interest. */
static void add_declaration(Rewrite *rewrite, int first, int end) {
    const Tokens *tokens = &rewrite->tokens;
    bool wanted = !tokens->files.items[token_at(tokens, end - 1)->file].is_system;
    for (int i = first; i < end && !wanted; i++) wanted = token_is(tokens, i, "__aicore__");
    for (int i = first; i < end; i = token_after(tokens, i))
        wanted &= !token_is(tokens, i, "__global__");
    int name = wanted ? name_declared(rewrite, first, end) : 0;
    if (!name) return;
    Declaration *added = VEC_PUSH(&rewrite->declarations->list);
    rewrite->failed |= !added;
    if (added) *added = (Declaration){name, first, end, token_is(tokens, name + 1, "("), 0};
}

void declarations_free(Declarations *declarations) {
    if (!declarations) return;
    VEC_FREE(&declarations->list);
    VEC_FREE(&declarations->classes);
    free(declarations);
}

/* ---- What a kernel reaches ---- */

typedef struct {
    Rewrite *rewrite;
    int global;
    VEC(Declaration) waiting;
    KernelCores cores;
} Search;

static cv_cores stated_by_type(const Tokens *tokens, int index) {
    static const cv_cores types[] = {0, CV_VECTOR, CV_CUBE, CV_VECTOR, CV_CUBE, CV_MIX_1_1, CV_MIX};
    return types[token_among(tokens, index,
                             "KERNEL_TYPE_AIV_ONLY KERNEL_TYPE_AIC_ONLY KERNEL_TYPE_MIX_AIV_1_0 "
                             "KERNEL_TYPE_MIX_AIC_1_0 KERNEL_TYPE_MIX_AIC_1_1 "
                             "KERNEL_TYPE_MIX_AIC_1_2")];
}

static cv_cores used_by_word(const Search *search, int index) {
    const Tokens *tokens = &search->rewrite->tokens;
    if (token_is(tokens, index - 1, "::") &&
        token_among(tokens, index - 2, "TPosition QuePosition Hardware"))
        return token_among(tokens, index, CUBE_POSITIONS)     ? CV_CUBE
               : token_among(tokens, index, VECTOR_POSITIONS) ? CV_VECTOR
                                                              : 0;
    bool has_arguments = token_is(tokens, index + 1, "<");
    if (has_arguments && token_is(tokens, index, "Matmul"))
        return kernel_sees_macro(tokens, search->global, "ASCENDC_CUBE_ONLY") ? CV_CUBE : CV_MIX;
    if (token_among(tokens, index, "TBuf LocalMemAllocator") &&
        (!has_arguments || token_is(tokens, index + 2, ">")))
        return CV_VECTOR;
    return token_among(tokens, index, CUBE_WORDS)     ? CV_CUBE
           : token_among(tokens, index, VECTOR_WORDS) ? CV_VECTOR
                                                      : 0;
}

/* A variable may have a function's name, so a function must be called or passed to a template. */
static void follow(Search *search, int use) {
    Rewrite *rewrite = search->rewrite;
    const SourceToken *name = token_at(&rewrite->tokens, use);
    bool may_be_function = token_among(&rewrite->tokens, use + 1, "( <") ||
                           token_among(&rewrite->tokens, use - 1, "< ::");
    for (size_t i = 0; i < rewrite->declarations->list.count; i++) {
        Declaration *declaration = &rewrite->declarations->list.items[i];
        if (declaration->seen_from == search->global ||
            (declaration->is_function && !may_be_function) ||
            !tokens_equal(token_at(&rewrite->tokens, declaration->name), name))
            continue;
        declaration->seen_from = search->global;
        Declaration *added = VEC_PUSH(&search->waiting);
        rewrite->failed |= !added;
        if (added) *added = *declaration;
    }
}

/* A MatmulType's positions are its operands', and say nothing of who computes. */
static void read_range(Search *search, int first, int end) {
    const Tokens *tokens = &search->rewrite->tokens;
    for (int i = first; i < end; i++) {
        if (!token_is_word(tokens, i) || token_among(tokens, i - 1, ". ->")) continue;
        if (token_is(tokens, i, "MatmulType") && angle_closing(tokens, i + 1))
            i = angle_closing(tokens, i + 1);
        if (!search->cores.stated) search->cores.stated = stated_by_type(tokens, i);
        search->cores.used |= used_by_word(search, i);
        follow(search, i);
    }
}

static cv_cores stated_by_keyword(Rewrite *rewrite, const Function *kernel) {
    const Tokens *tokens = &rewrite->tokens;
    for (int i = kernel->start; i < kernel->body; i++) {
        if (token_is(tokens, i, "__vector__")) return CV_VECTOR;
        if (token_is(tokens, i, "__cube__")) return CV_CUBE;
        if (!token_is(tokens, i, "__mix__")) continue;
        int cubes = token_among(tokens, i + 2, "0 1") - 1;
        int vectors = token_among(tokens, i + 4, "0 1 2") - 1;
        if (cubes == 1 && vectors >= 0) return (cv_cores[]){CV_CUBE, CV_MIX_1_1, CV_MIX}[vectors];
        if (cubes == 0 && vectors == 1) return CV_VECTOR;
        rewrite_error(rewrite, i, "__mix__ takes (1, 2), (1, 1), (1, 0) or (0, 1)");
    }
    return 0;
}

KernelCores kernel_cores(Rewrite *rewrite, int global, const Function *kernel) {
    Search search = {rewrite, global, .cores.stated = stated_by_keyword(rewrite, kernel)};
    if (search.cores.stated) return search.cores;
    if (!rewrite->declarations) {
        rewrite->declarations = calloc(1, sizeof *rewrite->declarations);
        rewrite->failed |= !rewrite->declarations;
        if (!rewrite->declarations) return search.cores;
        for (Span each = {0}; next_declaration(&rewrite->tokens, &each);)
            add_declaration(rewrite, each.first, each.end);
    }
    read_range(&search, kernel->body, token_at(&rewrite->tokens, kernel->body)->partner);
    while (search.waiting.count && !search.cores.stated) {
        Declaration next = search.waiting.items[--search.waiting.count];
        read_range(&search, next.first, next.end);
    }
    VEC_FREE(&search.waiting);
    return search.cores;
}
