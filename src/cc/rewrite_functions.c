/* Finds the parts of a function's declaration, without knowing which names are types. */
#include "cc/rewrite.h"

#define NOT_A_FUNCTION "__global__ __mix__ __attribute__ __declspec alignas decltype __typeof__"
#define QUALIFIERS                                                                                 \
    "const volatile struct class enum union typename register __restrict __restrict__ "            \
    "__kfc_workspace__ __gm__ " MEMORY_KEYWORDS
#define BASIC_TYPES "void bool char short int long float double signed unsigned auto"

static bool ends_declaration(const Tokens *tokens, int index) {
    return !token_at(tokens, index)->kind || token_among(tokens, index, "; ) ] }");
}

/* After a colon, braces that follow a name belong to a constructor's list of members. */
static int body_after(const Tokens *tokens, int parameters) {
    bool in_list = false;
    for (int i = token_after(tokens, parameters); !ends_declaration(tokens, i);
         i = token_after(tokens, i)) {
        in_list |= token_is(tokens, i, ":");
        bool follows_name = token_is_word(tokens, i - 1) || token_is(tokens, i - 1, ">");
        if (token_is(tokens, i, "{") && !(in_list && follows_name))
            return token_at(tokens, i)->partner ? i : 0;
    }
    return 0;
}

bool is_device_keyword(const Tokens *tokens, int index) {
    const SourceToken *token = token_at(tokens, index);
    return token->text[0] == '_' && token->text[token->length - 1] == '_' &&
           token_among(tokens, index, "__global__ __aicore__ __simd_vf__ __simt_vf__");
}

Function function_of(const Tokens *tokens, int keyword) {
    Function function = {.start = statement_start(tokens, keyword)};
    for (int i = keyword; !ends_declaration(tokens, i) && !token_is(tokens, i, "{");
         i = token_after(tokens, i)) {
        if (!token_is(tokens, i, "(") || token_among(tokens, i - 1, NOT_A_FUNCTION)) continue;
        if (!token_at(tokens, i)->partner) break;
        int name = token_is(tokens, i - 1, ">") ? angle_opening(tokens, i - 1) - 1 : i - 1;
        function.name = token_is_word(tokens, name) ? name : 0;
        function.parameters = i;
        function.body = body_after(tokens, i);
        break;
    }
    return function;
}

/* The name is the last word, if a type has come before it. That of a pointer to a function or to an
 * array is in brackets. */
static int declared_name(const Tokens *tokens, int first, int end) {
    bool has_type = false;
    int name = 0;
    for (int i = first; i < end; i = token_after(tokens, i)) {
        int closing = angle_closing(tokens, i);
        if (closing) {
            i = closing;
        } else if (token_among(tokens, i, NOT_A_FUNCTION)) {
            has_type |= token_among(tokens, i++, "decltype __typeof__");
        } else if (token_is(tokens, i, "(") && token_among(tokens, i + 1, "* &")) {
            int last = token_at(tokens, i)->partner - 1;
            return token_is_word(tokens, last) && !token_among(tokens, last, QUALIFIERS) ? last : 0;
        } else if (token_is_word(tokens, i) && !token_among(tokens, i, QUALIFIERS)) {
            bool is_type = token_among(tokens, i, BASIC_TYPES) || token_is(tokens, i - 1, "::");
            name = has_type && !is_type ? i : 0;
            has_type = true;
        }
    }
    return name;
}

int comma_after(const Tokens *tokens, int index, int end, const char *or_else) {
    for (; index < end && !token_is(tokens, index, ",") && !token_is(tokens, index, or_else);
         index = token_after(tokens, index)) {
        int closing = angle_closing(tokens, index);
        if (closing) index = closing;
    }
    return index < end ? index : end;
}

bool next_parameter(const Tokens *tokens, const Function *function, Parameter *parameter) {
    int end = token_at(tokens, function->parameters)->partner;
    int first = 1 + (parameter->first ? comma_after(tokens, parameter->end, end, ",")
                                      : function->parameters);
    if (first >= end || (first + 1 == end && token_is(tokens, first, "void"))) return false;
    *parameter = (Parameter){.first = first, .end = comma_after(tokens, first, end, "=")};
    parameter->name = declared_name(tokens, first, parameter->end);
    parameter->is_pack =
        token_is(tokens, (parameter->name ? parameter->name : parameter->end) - 1, "...");
    return true;
}
