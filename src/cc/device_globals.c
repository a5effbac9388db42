#include "cc/device_globals.h"

#include "cc/words.h"
#include "simt/marks.h"

#include <ctype.h>

/* ---- In the source ---- */

typedef struct {
    const Tokens *tokens;
    DeviceGlobals *globals;
    VEC(int) words; /* those of the user's device code */
} Search;

static void add_name(Text *names, const SourceToken *name) {
    text_add(names, "%d%.*s ", name->length, name->length, name->text);
}

static bool is_standard(const Tokens *tokens, int index) {
    const SourceFile *file = &tokens->files.items[token_at(tokens, index)->file];
    return file->is_system && memmem(file->literal, (size_t)file->length, "/include/c++/", 13);
}

/* The end of the device function that this token begins, or else the one before. */
static int device_end_at(const Tokens *tokens, int index, int before) {
    return index > before && is_device_keyword(tokens, index)
               ? token_at(tokens, function_of(tokens, index).body)->partner
               : before;
}

static bool is_assigned(const Tokens *tokens, int name) {
    int after = name + 1;
    while (token_among(tokens, after, "[ ."))
        after = token_is(tokens, after, ".") ? after + 2 : token_after(tokens, after);
    if (token_is(tokens, after, "=")) return !token_is(tokens, after + 1, "=");
    if (token_among(tokens, after, "+ - * / % & | ^") && token_is(tokens, after + 1, "="))
        return true;
    int step = token_among(tokens, after, "+ -") ? after : name - 2;
    return token_among(tokens, step, "+ -") &&
           tokens_equal(token_at(tokens, step), token_at(tokens, step + 1));
}

static int count_in_users_code(const Tokens *tokens, int name) {
    int count = 0;
    for (int i = 1; i < tokens_end(tokens); i++)
        count +=
            tokens_equal(token_at(tokens, i), token_at(tokens, name)) && token_is_users(tokens, i);
    return count;
}

/* A variable with no qualifier goes by who uses it. */
static void add_unqualified(const Search *search, int name) {
    const Tokens *tokens = search->tokens;
    int on_device = 0;
    bool device_assigns = false;
    for (size_t i = 0; i < search->words.count; i++) {
        int word = search->words.items[i];
        if (!tokens_equal(token_at(tokens, word), token_at(tokens, name))) continue;
        on_device++;
        device_assigns |= is_assigned(tokens, word);
    }
    int after = name + 1;
    while (token_is(tokens, after, "[")) after = token_after(tokens, after);
    if (device_assigns && count_in_users_code(tokens, name) == on_device + 1)
        add_name(&search->globals->own, token_at(tokens, name));
    else if (on_device && token_among(tokens, after, "= { ("))
        add_name(&search->globals->preset, token_at(tokens, name));
}

static bool declares_function(const Tokens *tokens, int name) {
    return token_is(tokens, name + 1, "(") &&
           (token_is(tokens, name + 2, ")") ||
            !token_among(tokens, token_after(tokens, name + 1), ", ;"));
}

/* Adds the variables that are declared from here on; to no list, they are unqualified. With
 * `of_pointers` false, the qualifier before belongs to what a pointer points to. */
static void add_declared(const Search *search, Text *names, int first, bool of_pointers) {
    const Tokens *tokens = search->tokens;
    bool is_named = false;
    for (int i = first; token_at(tokens, i)->kind && !token_among(tokens, i, "; ) ] }");
         i = token_after(tokens, i)) {
        int closing = is_named ? 0 : angle_closing(tokens, i);
        if (closing) i = closing;
        if (token_among(tokens, i, "__attribute__ alignas decltype")) i++;
        if (token_is(tokens, i, "{") && token_is(tokens, i - 1, ")")) return;
        if (token_is(tokens, i, ",")) is_named = false;
        if (token_is(tokens, i, "*") && !of_pointers) is_named = true;
        if (is_named || !token_is_word(tokens, i) || !token_among(tokens, i + 1, "= ; , [ { ("))
            continue;
        if (declares_function(tokens, i)) return;
        is_named = !token_among(tokens, i - 1, "struct class union enum :");
        if (is_named) names ? add_name(names, token_at(tokens, i)) : add_unqualified(search, i);
    }
}

static bool outlives_calls(const Tokens *tokens, int qualifier) {
    int parent = token_at(tokens, qualifier)->parent;
    if (parent && !token_is(tokens, parent, "{")) return false;
    if (token_is(tokens, qualifier - 1, ")")) return false; /* of a member function */
    for (int i = statement_start(tokens, qualifier); i <= qualifier + 1; i++)
        if (token_is(tokens, i, "static")) return true;
    return !parent || opens_namespace(tokens, parent);
}

static bool declares_variables(const Tokens *tokens, int first) {
    for (int i = first; token_is_word(tokens, i); i++)
        if (token_among(tokens, i, "constexpr extern using typedef template") ||
            is_device_keyword(tokens, i))
            return false;
    return token_is_users(tokens, first);
}

static void find_words(Search *search) {
    const Tokens *tokens = search->tokens;
    for (int i = 1, device_end = 0; i < tokens_end(tokens); i++) {
        device_end = device_end_at(tokens, i, device_end);
        if (i >= device_end || !token_is_word(tokens, i) || !token_is_users(tokens, i)) continue;
        int *added = VEC_PUSH(&search->words);
        if ((search->globals->own.failed |= !added)) return;
        *added = i;
    }
}

void device_globals_find(DeviceGlobals *globals, const Tokens *tokens) {
    Search search = {tokens, .globals = globals};
    find_words(&search);
    for (int i = 1, device_end = 0; i < tokens_end(tokens); i++) {
        device_end = device_end_at(tokens, i, device_end);
        bool is_constant = token_is(tokens, i, "const") || token_is(tokens, i, "constexpr");
        if (token_is(tokens, i, "static") && i < device_end)
            add_declared(&search, &globals->own, i + 1, true);
        else if (token_is(tokens, i, "static") && token_is(tokens, i + 1, "inline") &&
                 declares_variables(tokens, i))
            add_declared(&search, NULL, i + 1, true);
        else if (token_is(tokens, i, "block_local") && token_is(tokens, i + 1, "]"))
            add_declared(&search, &globals->own, i + 3, true);
        else if ((is_constant || token_is(tokens, i, "__gm__")) && !is_standard(tokens, i) &&
                 outlives_calls(tokens, i))
            add_declared(&search, is_constant ? &globals->constants : &globals->own, i + 1, false);
    }
    for (Span each = {0}; search.words.count && next_declaration(tokens, &each);)
        if (declares_variables(tokens, each.first)) add_declared(&search, NULL, each.first, true);
    VEC_FREE(&search.words);
}

void device_globals_free(DeviceGlobals *globals) {
    text_free(&globals->own);
    text_free(&globals->constants);
    text_free(&globals->preset);
}

/* ---- In the assembly ---- */

#define DATA_DIRECTIVES                                                                            \
    ".byte .2byte .4byte .8byte .short .value .hword .long .word .quad .xword .zero .space "       \
    ".string .ascii .asciz .base64"

typedef struct {
    const DeviceGlobals *globals;
    const char *assembly;
    Text *table, extras;
    int count;
    enum { IN_OTHER, IN_DATA, IN_ZEROS, IN_CONSTANTS } section;
} Listing;

/* Gives the name, which ends at a space. A compiler may split a variable, and add a dot and a
 * number to the parts. */
static const char *find_name(const Text *names, const char *symbol, size_t length) {
    bool is_mangled = !strncmp(symbol, "_Z", 2);
    size_t plain_length = strcspn(symbol, ".,");
    for (const char *name = text_string(names), *end; (end = strchr(name, ' ')); name = end + 1) {
        const char *word = name + strspn(name, "0123456789");
        if (plain_length == (size_t)(end - word) && !memcmp(symbol, word, plain_length))
            return word;
        size_t size = (size_t)(end - name);
        for (const char *at = symbol;
             is_mangled && (at = memmem(at, length - (size_t)(at - symbol), name, size)); at++)
            if (strchr(",._BEI", at[size])) return word;
    }
    return NULL;
}

/* Repeats the directives that follow the symbol's label. */
static void copy_initial_value(Listing *listing, const char *symbol, int length) {
    Text label = {0};
    text_add(&label, "\n%.*s:", length, symbol);
    const char *line = label.failed ? NULL : strstr(listing->assembly, label.chars);
    for (line = line ? strchr(line + 1, '\n') : NULL; line; line = strchr(line + 1, '\n')) {
        const char *start = line + strspn(line, "\n \t");
        char word[16] = "";
        for (size_t i = 0; i + 1 < sizeof word && start[i] > ' '; i++) word[i] = start[i];
        if (word_among(word, DATA_DIRECTIVES))
            text_add(&listing->extras, "%.*s\n", (int)strcspn(start, "\n"), start);
        else if (!memmem(start, strcspn(start, "\n"), "$local", 6)) /* clang's second label */
            break;
    }
    listing->extras.failed |= label.failed;
    text_free(&label);
}

/* The directive goes on with "symbol, bytes". */
static void list_variable(Listing *listing, const char *symbol, bool is_zero) {
    symbol += strspn(symbol, " \t");
    size_t length = strcspn(symbol, ",\n");
    const char *bytes = symbol + length + strspn(symbol + length, ", \t");
    if (!isdigit((unsigned char)*bytes)) return;
    const DeviceGlobals *globals = listing->globals;
    const char *own = find_name(&globals->own, symbol, length);
    const char *constant = own ? own : find_name(&globals->constants, symbol, length);
    const char *name = constant ? constant : find_name(&globals->preset, symbol, length);
    if (!name) return;
    bool is_constant = listing->section == IN_CONSTANTS && !is_zero;
    VariableKind kind = is_constant ? VARIABLE_CONSTANT
                        : own       ? VARIABLE_OWN
                        : constant  ? VARIABLE_CONSTANT
                        : is_zero   ? VARIABLE_ZEROED
                                    : VARIABLE_PRESET;
    int number = ++listing->count;
    text_add(listing->table, ".quad %.*s, %llu, %d, .Lcubevec_name%d, .Lcubevec_value%d\n",
             (int)length, symbol, strtoull(bytes, NULL, 10), kind, number, number);
    text_add(&listing->extras, ".Lcubevec_name%d: .asciz \"%.*s\"\n.balign 8\n.Lcubevec_value%d:\n",
             number, (int)strcspn(name, " "), name, number);
    if (kind == VARIABLE_PRESET) copy_initial_value(listing, symbol, (int)length);
}

static bool is_directive(const char *word, const char *name) {
    return !strncmp(word, name, strlen(name)) && isspace((unsigned char)word[strlen(name)]);
}

static void read_section(Listing *listing, const char *word) {
    const char *name = is_directive(word, ".section") ? word + 9 : word;
    if (!strncmp(name, ".rodata", 7) || !strncmp(name, ".data.rel.ro", 12))
        listing->section = IN_CONSTANTS;
    else if (!strncmp(name, ".data", 5))
        listing->section = IN_DATA;
    else if (!strncmp(name, ".bss", 4))
        listing->section = IN_ZEROS;
    else if (name != word || is_directive(word, ".text"))
        listing->section = IN_OTHER;
}

void device_globals_list(const DeviceGlobals *globals, const Text *assembly, Text *output) {
    text_add(output,
             ".section .note.cubevec,\"a\",%%note\n.balign 4\n.long %zu, 4, 1\n.asciz \"%s\"\n"
             ".long .Lcubevec_globals - . - 4\n"
             ".section .data.rel.ro.cubevec,\"aw\"\n.balign 8\n.Lcubevec_globals:\n",
             sizeof GLOBALS_NOTE, GLOBALS_NOTE);
    Listing listing = {globals, text_string(assembly), .table = output};
    const char *last = listing.assembly + assembly->length;
    for (const char *line = listing.assembly, *end; line < last; line = end + 1) {
        end = strchrnul(line, '\n');
        const char *word = line + strspn(line, " \t");
        if (*word != '.') continue;
        read_section(&listing, word);
        if (is_directive(word, ".comm"))
            list_variable(&listing, word + 5, true);
        else if (listing.section != IN_OTHER && is_directive(word, ".size"))
            list_variable(&listing, word + 5, listing.section == IN_ZEROS);
    }
    text_add(output, ".quad 0\n%s", text_string(&listing.extras));
    output->failed |= listing.extras.failed || globals->own.failed || globals->constants.failed ||
                      globals->preset.failed;
    text_free(&listing.extras);
}
