/* Makes device functions count their large local variables, which the chip's stack must hold. The
 * host's own frames say nothing of that: they depend on the compiler, and on how fat our classes
 * are. What is in doubt is not counted. An array with no initialiser is also filled with junk. */
#include "cc/rewrite.h"

#define NOT_ON_THE_STACK                                                                           \
    "static extern const constexpr thread_local typedef using friend template operator "           \
    "auto namespace struct class union enum __gm__ " MEMORY_KEYWORDS
#define STATEMENTS                                                                                 \
    "if else for while do switch case default return goto throw new delete sizeof asm __asm__ "    \
    "co_return co_yield co_await not and or"

static int after_attributes(const Tokens *tokens, int index) {
    for (;; index = token_after(tokens, index)) {
        if (token_among(tokens, index, "alignas __attribute__"))
            index++;
        else if (!token_is(tokens, index, "[") || !token_is(tokens, index + 1, "["))
            return index;
    }
}

/* As in `a < b && c > d[0];`, which declares nothing. */
static bool has_logic(const Tokens *tokens, int start, int end) {
    for (int i = start; i < end; i = token_after(tokens, i))
        if (token_among(tokens, i, "&& || & | ? and or")) return true;
    return false;
}

/* The first name that the statement declares, unless that is a pointer or a reference. */
static int first_local(const Tokens *tokens, int start) {
    bool has_type = false;
    for (int i = start;; i++) {
        int closing = angle_closing(tokens, i);
        if (closing && has_logic(tokens, i, closing)) return 0;
        if (closing)
            i = closing;
        else if (after_attributes(tokens, i) > i)
            i = after_attributes(tokens, i) - 1;
        else if (token_among(tokens, i, NOT_ON_THE_STACK " " STATEMENTS) ||
                 (!token_is_word(tokens, i) && !token_is(tokens, i, "::")))
            return 0;
        else if (has_type && token_is_word(tokens, i) && !token_is(tokens, i - 1, "::") &&
                 token_among(tokens, i + 1, "[ ( { ; , ="))
            return i;
        else
            has_type = true;
    }
}

static bool is_used_before(const Tokens *tokens, int name, int end) {
    for (int i = name + 1; i < end; i++)
        if (tokens_equal(token_at(tokens, i), token_at(tokens, name))) return true;
    return false;
}

static int after_extents(const Tokens *tokens, int name) {
    int after = name + 1;
    while (token_is(tokens, after, "[")) after = token_after(tokens, after);
    return after_attributes(tokens, after);
}

/* `T x = ...` is nearly always a number or a tensor, and is passed over to save time. A compiler
 * drops what is not used, and may keep a table of values among the constants. */
static bool is_worth_counting(const Tokens *tokens, int name) {
    int after = after_extents(tokens, name);
    int value = after + token_is(tokens, after, "=");
    if (value > after && !token_is(tokens, value, "{")) return false;
    bool is_table = after > name + 1 && token_is(tokens, value, "{") &&
                    token_at(tokens, value)->partner > value + 4;
    int block_end = token_at(tokens, token_at(tokens, name)->parent)->partner;
    return !is_table && is_used_before(tokens, name, block_end);
}

static void count_local(Rewrite *rewrite, int name, int end) {
    const Tokens *tokens = &rewrite->tokens;
    const SourceToken *own = token_at(tokens, name);
    const SourceFile *file = &tokens->files.items[own->file];
    bool is_array = token_is(tokens, name + 1, "[");
    Text *text = insert_after(rewrite, end);
    text_add(text, " ::cubevec::OnStack<%s(%.*s", is_array ? "__typeof__" : "decltype", own->length,
             own->text);
    for (int i = name + 1; token_is(tokens, i, "["); i = token_after(tokens, i))
        text_add(text, "[0]");
    text_add(text, ")> cubevec_%d({%.*s, %d}, \"%.*s\"", name, file->length, file->literal,
             own->line, own->length, own->text);
    if (is_array) text_add(text, ", sizeof %.*s", own->length, own->text);
    text_add(text, ");");
    /* The initialiser of a later name in the statement may have written it. */
    if (is_array && token_among(tokens, after_extents(tokens, name), "; ,") &&
        !is_used_before(tokens, name, end))
        text_add(text, " cubevec_%d.fill((void *)%.*s, sizeof %.*s);", name, own->length, own->text,
                 own->length, own->text);
}

/* After a `<`, a comma may be a template's. */
static int next_local(const Tokens *tokens, int name, int end) {
    int comma = comma_after(tokens, after_extents(tokens, name), end, "<");
    return token_is(tokens, comma, ",") ? comma + 1 : 0;
}

static void count_statement(Rewrite *rewrite, int start, int end) {
    const Tokens *tokens = &rewrite->tokens;
    for (int name = first_local(tokens, start); token_is_word(tokens, name);) {
        if (is_worth_counting(tokens, name)) count_local(rewrite, name, end);
        name = next_local(tokens, name, end);
    }
}

static bool is_block(const Tokens *tokens, int brace, int start) {
    return brace == start || token_among(tokens, brace - 1, "else do") ||
           (token_is(tokens, brace - 1, ")") &&
            token_among(tokens, token_before(tokens, brace - 1), "if constexpr for while"));
}

/* Lambdas and local classes are passed over, and so is a switch, whose jumps may not pass a
 * variable with a constructor. */
static void count_body(Rewrite *rewrite, int body) {
    const Tokens *tokens = &rewrite->tokens;
    int start = body + 1;
    for (int i = start; i < token_at(tokens, body)->partner;) {
        bool is_brace = token_is(tokens, i, "{");
        bool enters = is_brace && is_block(tokens, i, start);
        int next = enters ? i + 1 : token_after(tokens, i);
        if (token_is(tokens, i, ";")) count_statement(rewrite, start, i);
        if (enters || token_among(tokens, i, "; }") ||
            (is_brace && token_is(tokens, start, "switch")))
            start = next;
        i = next;
    }
}

void rewrite_locals(Rewrite *rewrite, int keyword) {
    const Tokens *tokens = &rewrite->tokens;
    Function function = function_of(tokens, keyword);
    if (!function.body || function.body == rewrite->counted_body) return;
    rewrite->counted_body = function.body;
    for (int i = function.start; i < function.parameters; i++)
        if (token_among(tokens, i, "constexpr consteval")) return;
    for (int i = function.body; i < token_at(tokens, function.body)->partner; i++)
        if (token_is(tokens, i, "goto")) return;
    count_body(rewrite, function.body);
}
