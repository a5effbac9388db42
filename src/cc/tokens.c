#include "cc/tokens.h"

typedef struct {
    Tokens *tokens;
    const char *at, *end;
    int file, line;
    int open; /* the innermost bracket that is not closed yet */
    bool failed;
} Reader;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_letter(char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || (unsigned char)c >= 128;
}

static bool looking_at(const Reader *reader, const char *text) {
    size_t length = strlen(text);
    return (size_t)(reader->end - reader->at) >= length && memcmp(reader->at, text, length) == 0;
}

static void skip_to_line_end(Reader *reader) {
    const char *newline = memchr(reader->at, '\n', (size_t)(reader->end - reader->at));
    reader->at = newline ? newline : reader->end;
}

static void skip_past(Reader *reader, const char *text) {
    while (reader->at < reader->end && !looking_at(reader, text))
        reader->line += *reader->at++ == '\n';
    if (reader->at < reader->end) reader->at += strlen(text);
}

static void skip_quoted(Reader *reader) {
    char quote = *reader->at++;
    while (reader->at < reader->end && *reader->at != '\n') {
        char c = *reader->at++;
        if (c == quote) return;
        if (c == '\\' && reader->at < reader->end && *reader->at != '\n') reader->at++;
    }
}

/* R"delimiter(...)delimiter" */
static void skip_raw_string(Reader *reader) {
    enum { LONGEST_DELIMITER = 16 };
    char closing[LONGEST_DELIMITER + 3] = ")";
    size_t length = 1;
    for (reader->at++; reader->at < reader->end && *reader->at != '('; reader->at++) {
        if (length > LONGEST_DELIMITER || (unsigned char)*reader->at <= ' ') return;
        closing[length++] = *reader->at;
    }
    closing[length] = '"';
    skip_past(reader, closing);
}

static void enter_file(Reader *reader, SourceFile file) {
    Tokens *tokens = reader->tokens;
    for (size_t i = tokens->files.count; i--;) {
        const SourceFile *known = &tokens->files.items[i];
        reader->file = (int)i;
        if (known->length == file.length && !memcmp(known->literal, file.literal, file.length))
            return;
    }
    SourceFile *added = VEC_PUSH(&tokens->files);
    reader->failed |= !added;
    if (!added) return;
    *added = file;
    reader->file = (int)tokens->files.count - 1;
}

/* # LINE "FILE" FLAGS gives the place of the next line. Flag 3 means a system header, but only when
 * a file is first named: g++ also puts it on what a system header's macros expand to. */
static void read_directive(Reader *reader) {
    int line = 0;
    if (looking_at(reader, "# ")) reader->at += 2;
    while (reader->at < reader->end && is_digit(*reader->at) && line < 100000000)
        line = 10 * line + (*reader->at++ - '0');
    if (!looking_at(reader, " \"")) return skip_to_line_end(reader);
    const char *literal = ++reader->at;
    skip_quoted(reader);
    const char *flags = reader->at;
    skip_to_line_end(reader);
    enter_file(reader, (SourceFile){literal, (int)(flags - literal),
                                    memchr(flags, '3', (size_t)(reader->at - flags))});
    reader->line = line - 1;
}

static TokenKind read_word(Reader *reader) {
    const char *start = reader->at;
    while (reader->at < reader->end && (is_letter(*reader->at) || is_digit(*reader->at)))
        reader->at++;
    size_t prefix = (size_t)(reader->at - start) - 1;
    bool raw = start[prefix] == 'R' && looking_at(reader, "\"") &&
               (!prefix || (prefix == 1 && strchr("LuU", *start)) ||
                (prefix == 2 && !memcmp(start, "u8", 2)));
    if (raw) skip_raw_string(reader);
    return raw ? TOKEN_QUOTED : TOKEN_WORD;
}

static TokenKind read_token(Reader *reader) {
    char first = *reader->at;
    if (is_letter(first)) return read_word(reader);
    if (first == '"' || first == '\'') {
        skip_quoted(reader);
        return TOKEN_QUOTED;
    }
    if (!is_digit(first)) {
        reader->at += looking_at(reader, "...")                              ? 3
                      : looking_at(reader, "::") || looking_at(reader, "->") ? 2
                                                                             : 1;
        return TOKEN_SIGN;
    }
    while (reader->at < reader->end && (is_letter(*reader->at) || is_digit(*reader->at) ||
                                        *reader->at == '.' || *reader->at == '\''))
        reader->at++;
    return TOKEN_NUMBER;
}

/* A brace closes whatever was left open inside it, so one missing bracket spoils little. */
static void pair(Reader *reader, int index) {
    SourceToken *list = reader->tokens->list.items;
    char sign = list[index].text[0];
    if (sign == '(' || sign == '[' || sign == '{') reader->open = index;
    if (sign != ')' && sign != ']' && sign != '}') return;
    while (sign == '}' && reader->open && list[reader->open].text[0] != '{')
        reader->open = list[reader->open].parent;
    if (list[reader->open].text[0] != (sign == ')' ? '(' : sign == ']' ? '[' : '{')) return;
    list[index].partner = reader->open;
    list[reader->open].partner = index;
    list[index].parent = reader->open = list[reader->open].parent;
}

static void add_token(Reader *reader) {
    SourceToken token = {reader->at, .file = reader->file, .line = reader->line,
                         .parent = reader->open};
    token.kind = read_token(reader);
    token.length = (int)(reader->at - token.text);
    SourceToken *added = VEC_PUSH(&reader->tokens->list);
    reader->failed |= !added;
    if (!added) return;
    *added = token;
    pair(reader, tokens_end(reader->tokens) - 1);
}

bool tokens_read(Tokens *tokens, const char *text, size_t length) {
    Reader reader = {tokens, text, text + length, .line = 1};
    SourceToken *empty = VEC_PUSH(&tokens->list);
    if (!empty) return false;
    *empty = (SourceToken){.text = ""};
    enter_file(&reader, (SourceFile){"\"\"", 2, false});
    while (reader.at < reader.end && !reader.failed) {
        char c = *reader.at;
        if ((unsigned char)c <= ' ')
            reader.line += *reader.at++ == '\n';
        else if (c == '#' && (reader.at == text || reader.at[-1] == '\n'))
            read_directive(&reader);
        else if (c == '/' && looking_at(&reader, "//"))
            skip_to_line_end(&reader);
        else if (c == '/' && looking_at(&reader, "/*"))
            reader.at += 2, skip_past(&reader, "*/");
        else
            add_token(&reader);
    }
    return !reader.failed;
}

void tokens_free(Tokens *tokens) {
    VEC_FREE(&tokens->list);
    VEC_FREE(&tokens->files);
}

/* ---- Finding one's way ---- */

int token_among(const Tokens *tokens, int index, const char *choices) {
    const SourceToken *token = token_at(tokens, index);
    for (int place = 1; *choices; place++) {
        size_t length = strcspn(choices, " ");
        if (length == (size_t)token->length && !memcmp(choices, token->text, length)) return place;
        choices += length + (choices[length] == ' ');
    }
    return 0;
}

bool tokens_equal(const SourceToken *a, const SourceToken *b) {
    return a->length == b->length && !memcmp(a->text, b->text, (size_t)a->length);
}

int token_after(const Tokens *tokens, int index) {
    int partner = token_at(tokens, index)->partner;
    return (partner > index ? partner : index) + 1;
}

int token_before(const Tokens *tokens, int index) {
    int partner = token_at(tokens, index)->partner;
    return (partner && partner < index ? partner : index) - 1;
}

static int other_angle(const Tokens *tokens, int start, int (*step)(const Tokens *, int)) {
    int depth = 0;
    for (int i = start; token_at(tokens, i)->kind && !token_is(tokens, i, ";") &&
                        token_at(tokens, i)->parent == token_at(tokens, start)->parent;
         i = step(tokens, i)) {
        depth += token_is(tokens, i, "<") - token_is(tokens, i, ">");
        if (!depth) return i;
    }
    return 0;
}

int angle_closing(const Tokens *tokens, int opening) {
    return token_is(tokens, opening, "<") ? other_angle(tokens, opening, token_after) : 0;
}

int angle_opening(const Tokens *tokens, int closing) {
    return token_is(tokens, closing, ">") ? other_angle(tokens, closing, token_before) : 0;
}

int statement_start(const Tokens *tokens, int index) {
    int before = index - 1;
    while (before > token_at(tokens, index)->parent && !token_among(tokens, before, "; }"))
        before = token_before(tokens, before);
    return before + 1;
}

bool opens_namespace(const Tokens *tokens, int brace) {
    if (!token_is(tokens, brace, "{")) return false;
    int first = statement_start(tokens, brace);
    return token_is(tokens, first, "namespace") || token_is(tokens, first + 1, "namespace") ||
           token_at(tokens, brace - 1)->kind == TOKEN_QUOTED;
}

/* A declaration ends at a semicolon, or at braces that a new declaration follows. */
bool next_declaration(const Tokens *tokens, Span *declaration) {
    int first = declaration->end ? declaration->end : 1;
    for (int i = first; i < tokens_end(tokens);) {
        bool is_brace = token_is(tokens, i, "{");
        bool opens_scope = opens_namespace(tokens, i);
        int next = opens_scope ? i + 1 : token_after(tokens, i);
        bool ends = token_is(tokens, i, ";") || (is_brace && !token_among(tokens, next, "; , {"));
        if (ends && !opens_scope) return *declaration = (Span){first, next}, true;
        if (opens_scope || token_is(tokens, i, "}")) first = next;
        i = next;
    }
    return false;
}

/* The compilers write a backslash before a quote or a backslash, and other odd bytes in octal. */
void source_file_path(Text *path, const SourceFile *file) {
    const char *end = file->literal + file->length - 1;
    for (const char *at = file->literal + 1; at < end; at++) {
        char byte = *at;
        if (byte == '\\' && end - at > 3 && is_digit(at[1])) {
            byte = (char)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
            at += 3;
        } else if (byte == '\\') {
            at++;
            byte = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
        }
        text_add_bytes(path, &byte, 1);
    }
}
