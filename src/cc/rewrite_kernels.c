/* Rewrites the definition of a kernel, and a launch. A launch stays an ordinary call, so overloads,
 * deduction, default arguments and function pointers all work. The body moves into a local class,
 * which each core calls. */
#include "cc/rewrite.h"

#include <dlfcn.h>

bool kernel_sees_macro(const Tokens *tokens, int global, const char *macro) {
    for (int i = global + 2; i < token_at(tokens, global + 1)->partner; i++)
        if (token_is(tokens, i, macro)) return false;
    return true;
}

/* The kernel's own name gives the body the right __func__, but would hide other functions. */
static SourceToken body_name(const Tokens *tokens, const Function *kernel) {
    static const char other[] = "cubevec_body";
    const SourceToken *name = token_at(tokens, kernel->name);
    for (int i = kernel->parameters; i < token_at(tokens, kernel->body)->partner; i++)
        if (tokens_equal(token_at(tokens, i), name))
            return (SourceToken){.text = other, .length = sizeof other - 1};
    return *name;
}

static void add_parameter_name(Text *text, const Rewrite *rewrite, const Parameter *parameter) {
    if (parameter->name)
        add_tokens(text, rewrite, parameter->name, parameter->name + 1);
    else
        text_add(text, "cubevec_%d", parameter->first);
}

static void add_parameters(Text *text, const Rewrite *rewrite, const Function *kernel) {
    const char *comma = "";
    text_add(text, "(");
    for (Parameter each = {0}; next_parameter(&rewrite->tokens, kernel, &each); comma = ", ") {
        text_add(text, "%s", comma);
        add_tokens(text, rewrite, each.first, each.end);
    }
    text_add(text, ")");
}

static void open_body(Rewrite *rewrite, const Function *kernel, const SourceToken *name) {
    const Tokens *tokens = &rewrite->tokens;
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each);) {
        if (each.name) continue;
        Text *text = insert_before(rewrite, each.end);
        text_add(text, " ");
        add_parameter_name(text, rewrite, &each);
    }
    Text *text = insert_before(rewrite, kernel->body);
    text_add(text, "{ static constexpr const char *cubevec_signature = __PRETTY_FUNCTION__, "
                   "*cubevec_names[] = {");
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each) && !each.is_pack;) {
        const SourceToken *given = token_at(tokens, each.name);
        text_add(text, "\"%.*s\", ", given->length, given->text);
    }
    text_add(text, "nullptr}; struct cubevec_source { static void %.*s", name->length, name->text);
    add_parameters(text, rewrite, kernel);
    text_add(text, " ");
}

/* With HAVE_WORKSPACE the vendor's launcher keeps the start of the last parameter, or of the last
 * but one with HAVE_TILING, and gives the kernel the rest. */
static Parameter split_workspace(const Tokens *tokens, int global, const Function *kernel) {
    Parameter last[2] = {{0}};
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each); last[0] = each)
        last[1] = last[0];
    Parameter found = last[kernel_sees_macro(tokens, global, "HAVE_TILING")];
    return kernel_sees_macro(tokens, global, "HAVE_WORKSPACE") && !found.is_pack ? found
                                                                                 : (Parameter){0};
}

static Parameter marked_workspace(const Tokens *tokens, const Function *kernel) {
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each);)
        for (int i = each.first; i < each.end; i++)
            if (token_is(tokens, i, "__kfc_workspace__")) return each;
    return (Parameter){0};
}

static void add_arguments(Text *text, const Rewrite *rewrite, int global, const Function *kernel) {
    const Tokens *tokens = &rewrite->tokens;
    Parameter marked = marked_workspace(tokens, kernel);
    Parameter workspace = marked.first ? marked : split_workspace(tokens, global, kernel);
    text_add(text, ", ::cubevec::address_in(%s", workspace.first ? "" : "nullptr");
    if (workspace.first) add_parameter_name(text, rewrite, &workspace);
    text_add(text, ")");
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each);) {
        bool splits = !marked.first && each.first == workspace.first;
        text_add(text, ", %s", splits ? "::cubevec::user_workspace(" : "");
        add_parameter_name(text, rewrite, &each);
        text_add(text, "%s", splits ? ")" : each.is_pack ? "..." : "");
    }
}

static bool has_c_linkage(const Tokens *tokens, const Function *kernel) {
    for (int i = kernel->start; i < kernel->name; i++)
        if (token_among(tokens, i, "\"C\" static")) return !token_is(tokens, i, "static");
    for (int i = token_at(tokens, kernel->name)->parent; i; i = token_at(tokens, i)->parent)
        if (token_is(tokens, i - 2, "extern")) return token_is(tokens, i - 1, "\"C\"");
    return false;
}

/* A kernel called `hypot` or `select` gets another symbol. Otherwise its launch could reach the C
 * library's function, or the engine's own call of that function could reach the kernel. */
static void avoid_c_library(Rewrite *rewrite, const Function *kernel) {
    const Tokens *tokens = &rewrite->tokens;
    Text name = {0};
    add_tokens(&name, rewrite, kernel->name, kernel->name + 1);
    if (has_c_linkage(tokens, kernel) && dlsym(RTLD_DEFAULT, text_string(&name))) {
        Text *text = insert_before(rewrite, kernel->start);
        text_add(text, "extern \"C\" void %s", name.chars);
        add_parameters(text, rewrite, kernel);
        text_add(text, " __asm__(\"cubevec_kernel_%s\"); ", name.chars);
    }
    text_free(&name);
}

void rewrite_kernel(Rewrite *rewrite, int global) {
    const Tokens *tokens = &rewrite->tokens;
    Function kernel = function_of(tokens, global);
    size_t count = rewrite->kernels.count;
    if (kernel.name) avoid_c_library(rewrite, &kernel);
    if (!kernel.name || !kernel.body) return;
    if (count && rewrite->kernels.items[count - 1].body == kernel.body) return;
    if (!token_is(tokens, global + 1, "(")) return;
    Function *added = VEC_PUSH(&rewrite->kernels);
    rewrite->failed |= !added;
    if (added) *added = kernel;

    KernelCores cores = kernel_cores(rewrite, global, &kernel);
    SourceToken name = body_name(tokens, &kernel);
    const SourceToken *own = token_at(tokens, kernel.name);
    const SourceFile *file = &tokens->files.items[own->file];
    open_body(rewrite, &kernel, &name);
    if (rewrite->is_without_device)
        text_add(insert_after(rewrite, kernel.body), " ::cubevec::refuse_without_body();");
    Text *text = insert_after(rewrite, token_at(tokens, kernel.body)->partner);
    text_add(text,
             " static ::cubevec::Body cubevec_pass() { return {%.*s, cubevec_signature, false, "
             "{\"%.*s\", %d, %d, cubevec_names, {%.*s, %d}}, reinterpret_cast<void (*)()>(%.*s), "
             "nullptr}; } "
             "}; ::cubevec::launch<cubevec_source>(cubevec_source::%.*s",
             file->length, file->literal, own->length, own->text, cores.stated, cores.used,
             file->length, file->literal, own->line, name.length, name.text, name.length,
             name.text);
    add_arguments(text, rewrite, global, &kernel);
    text_add(text, "); }");
}

/* ---- Launches ---- */

static bool is_three(const Tokens *tokens, int index, const char *sign) {
    return token_is(tokens, index, sign) && token_is(tokens, index + 1, sign) &&
           token_is(tokens, index + 2, sign);
}

static bool is_name(const Tokens *tokens, int index) {
    return token_is_word(tokens, index) &&
           !token_among(tokens, index, "return else do if while for switch constexpr");
}

/* The first token of the name or the postfix expression that ends at `last`, or 0. */
static int callee_start(const Tokens *tokens, int last) {
    int start = 0;
    for (int i = last;;) {
        if (token_is(tokens, i, ">")) i = angle_opening(tokens, i) - 1;
        int partner = token_at(tokens, i)->partner;
        if (token_among(tokens, i, ") ]") && partner) {
            if (token_among(tokens, partner - 1, "if while for switch constexpr")) return start;
            start = partner;
            i = partner - 1;
            continue;
        }
        if (!is_name(tokens, i)) return start;
        start = i--;
        i -= token_is(tokens, i, "template");
        if (!token_among(tokens, i, ":: . ->")) return start;
        start = i--;
        if (token_is(tokens, start, "::") && token_is(tokens, i, ")")) return start;
    }
}

/* The last >>>( of the statement, because template arguments inside can end that way too. */
static int arguments_start(const Tokens *tokens, int first) {
    int found = 0;
    for (int i = first; token_at(tokens, i)->kind && !token_among(tokens, i, "; ) ] }") &&
                        !is_three(tokens, i, "<");
         i = token_after(tokens, i))
        if (is_three(tokens, i, ">") && token_is(tokens, i + 3, "(")) found = i + 3;
    return found;
}

bool opens_launch(const Tokens *tokens, int angles) {
    return is_three(tokens, angles, "<") && !token_among(tokens, angles - 1, "operator <");
}

void rewrite_launch(Rewrite *rewrite, int angles) {
    const Tokens *tokens = &rewrite->tokens;
    if (!opens_launch(tokens, angles)) return;
    int callee = callee_start(tokens, angles - 1);
    int arguments = arguments_start(tokens, angles + 3);
    int closing = token_at(tokens, arguments)->partner;
    if (!callee || !closing || arguments == angles + 6)
        return rewrite_error(rewrite, angles,
                             "a launch is written kernel<<<blocks, 0, stream>>>(arguments)");
    Text *text = insert_before(rewrite, callee);
    text_add(text, " (::cubevec::Configuration(");
    add_tokens(text, rewrite, angles + 3, arguments - 3);
    text_add(text, "), ");
    erase(rewrite, angles, arguments);
    text_add(insert_after(rewrite, closing), ")");
}
