#include "cc/launchers.h"

#include "cc/host.h"

#include <errno.h>

#define NUMBERS                                                                                    \
    "const volatile bool char short int long float double signed unsigned size_t int8_t uint8_t "  \
    "int16_t uint16_t int32_t uint32_t int64_t uint64_t std ::"

enum { MOST_ALIASES = 16 };

typedef enum { BY_ADDRESS, AS_POINTER, AS_NUMBER } Passing;

/* A run of tokens that holds a type, and perhaps a name that is no part of it. */
typedef struct Type {
    int first, end, name;
} Type;

static Type alias_named(const Tokens *tokens, int use) {
    for (int i = use - 1; i > 0; i--) {
        if (!tokens_equal(token_at(tokens, i), token_at(tokens, use))) continue;
        int start = statement_start(tokens, i);
        if (token_is(tokens, start, "typedef") && token_is(tokens, i + 1, ";"))
            return (Type){start + 1, i, 0};
        if (!token_is(tokens, i - 1, "using") || !token_is(tokens, i + 1, "=")) continue;
        int end = i + 2;
        while (end < use && !token_is(tokens, end, ";")) end = token_after(tokens, end);
        return (Type){i + 2, end, 0};
    }
    return (Type){0};
}

/* Follows aliases, and leaves the type that it ends at. */
static Passing passing_of(const Tokens *tokens, Type *type) {
    for (int aliases = 0; aliases < MOST_ALIASES && type->first; aliases++) {
        int others = 0;
        int other = 0;
        for (int i = type->first; i < type->end; i = token_after(tokens, i)) {
            int closing = angle_closing(tokens, i);
            if (token_among(tokens, i, "* [")) return AS_POINTER;
            if (i != type->name && !token_among(tokens, i, NUMBERS)) others++, other = i;
            if (closing) i = closing;
        }
        if (!others) return AS_NUMBER;
        *type = others == 1 ? alias_named(tokens, other) : (Type){0};
    }
    return BY_ADDRESS;
}

static Passing passing(const Tokens *tokens, const Parameter *parameter) {
    return passing_of(tokens, &(Type){parameter->first, parameter->end, parameter->name});
}

static bool has_launcher(const Rewrite *rewrite, const Function *kernel) {
    const Tokens *tokens = &rewrite->tokens;
    for (int i = kernel->start; i < kernel->name; i++)
        if (token_among(tokens, i, "template ::")) return false;
    for (int i = token_at(tokens, kernel->name)->parent; i; i = token_at(tokens, i)->parent)
        if (!token_is(tokens, i - 2, "extern")) return false;
    size_t namesakes = 0;
    for (size_t i = 0; i < rewrite->kernels.count; i++)
        namesakes += tokens_equal(token_at(tokens, rewrite->kernels.items[i].name),
                                  token_at(tokens, kernel->name));
    return namesakes == 1;
}

/* The arguments are numbered, since the kernel's own names may be `stream` or `blockDim`. */
static void add_prototype(Text *text, const Rewrite *rewrite, const Function *kernel) {
    const Tokens *tokens = &rewrite->tokens;
    const SourceToken *name = token_at(tokens, kernel->name);
    text_add(text, "uint32_t aclrtlaunch_%.*s(uint32_t blockDim, aclrtStream stream", name->length,
             name->text);
    int count = 0;
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each);) {
        Type type = {each.first, each.end, each.name};
        Passing how = passing_of(tokens, &type);
        text_add(text, ", %s",
                 how == AS_POINTER   ? "void *"
                 : how == BY_ADDRESS ? "const void *"
                                     : "");
        for (int i = type.first; how == AS_NUMBER && i < type.end; i++)
            if (i != type.name && !token_among(tokens, i, "std ::"))
                text_add(text, "%.*s ", token_at(tokens, i)->length, token_at(tokens, i)->text);
        text_add(text, "argument%d", ++count);
    }
    text_add(text, ")");
}

static void add_launcher(Text *text, const Rewrite *rewrite, const Function *kernel) {
    static const char exported[] = "extern \"C\" __attribute__((weak, visibility(\"default\")))";
    const Tokens *tokens = &rewrite->tokens;
    const SourceToken *name = token_at(tokens, kernel->name);
    text_add(text, "%s const cv_entry_ cv_entry_%.*s_ = ::cubevec::Entry<void(", exported,
             name->length, name->text);
    const char *comma = "";
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each); comma = ", ") {
        text_add(text, "%s", comma);
        add_tokens(text, rewrite, each.first, each.end);
    }
    text_add(text, "), &::%.*s>::entry;\n%s ", name->length, name->text, exported);
    add_prototype(text, rewrite, kernel);
    text_add(text, " { const void *values[] = {");
    int count = 0;
    for (Parameter each = {0}; next_parameter(tokens, kernel, &each);)
        text_add(text, "%sargument%d, ", passing(tokens, &each) == BY_ADDRESS ? "" : "&", ++count);
    text_add(text,
             "nullptr}; return static_cast<uint32_t>(cv_acl_launch_(__func__, &cv_entry_%.*s_, "
             "blockDim, stream, values)); }\n",
             name->length, name->text);
}

void add_launchers(const Rewrite *rewrite, Text *output) {
    text_add(output, "\n# 1 \"<aclrtlaunch>\" 3\n");
    for (size_t i = 0; i < rewrite->kernels.count; i++)
        if (has_launcher(rewrite, &rewrite->kernels.items[i]))
            add_launcher(output, rewrite, &rewrite->kernels.items[i]);
}

static void add_header(Text *text, const Rewrite *rewrite, const Function *kernel) {
    text_add(text, "/* Written by cubevec cc. */\n#pragma once\n\n#include \"acl/acl_base.h\"\n\n"
                   "#ifndef ACLRT_LAUNCH_KERNEL\n"
                   "#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n#endif\n\n"
                   "#ifdef __cplusplus\nextern \"C\"\n#endif\n");
    add_prototype(text, rewrite, kernel);
    const SourceToken *name = token_at(&rewrite->tokens, kernel->name);
    text_add(text,
             ";\n\n#ifndef CUBEVEC_NO_ACL_SITES\n"
             "#define aclrtlaunch_%.*s(...) CV_ACL_AT_(aclrtlaunch_%.*s)(__VA_ARGS__)\n#endif\n",
             name->length, name->text, name->length, name->text);
}

/* A header that has not changed keeps its date, so that what includes it is not built again. */
static int write_header(const Rewrite *rewrite, const Function *kernel, const char *folder) {
    const SourceToken *name = token_at(&rewrite->tokens, kernel->name);
    Text path = {0};
    Text text = {0};
    Text old = {0};
    text_add(&path, "%s/aclrtlaunch_%.*s.h", folder, name->length, name->text);
    add_header(&text, rewrite, kernel);
    bool same =
        read_file(text_string(&path), &old) && !strcmp(text_string(&old), text_string(&text));
    int status = text.failed || path.failed ? complain("out of memory")
                 : same || write_file(text_string(&path), &text, 0666)
                     ? 0
                     : complain("cannot write %s: %s", text_string(&path), strerror(errno));
    text_free(&path);
    text_free(&text);
    text_free(&old);
    return status;
}

int write_launcher_headers(const Rewrite *rewrite, const char *folder) {
    int status = 0;
    for (size_t i = 0; i < rewrite->kernels.count && !status; i++)
        if (has_launcher(rewrite, &rewrite->kernels.items[i]))
            status = write_header(rewrite, &rewrite->kernels.items[i], folder);
    return status;
}
