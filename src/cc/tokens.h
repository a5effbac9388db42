/* Preprocessed C++ as a list of tokens, with its brackets paired. Any bytes can be read: what is
 * not C++ is left for the compiler to refuse. */
#ifndef CC_TOKENS_H
#define CC_TOKENS_H

#include "base/text.h"
#include "base/vec.h"

#include <stdint.h>
#include <string.h>

/* Apart from ::, -> and ..., each character of an operator is a token. */
typedef enum { TOKEN_NONE, TOKEN_WORD, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_SIGN } TokenKind;

/* Tokens are counted from 1. Number 0, and any number past the end, is an empty token. */
typedef struct SourceToken {
    const char *text;
    int length;
    TokenKind kind;
    int file, line;
    int partner; /* the other one of a pair of (), [] or {} */
    int parent;  /* the opening bracket around it */
} SourceToken;

typedef struct SourceFile {
    const char *literal; /* its name as a C string, with the quotes */
    int length;
    bool is_system;
} SourceFile;

typedef struct Tokens {
    VEC(SourceToken) list;
    VEC(SourceFile) files;
} Tokens;

enum { MOST_SOURCE_BYTES = 1 << 30 };

/* The tokens point into the text. False if there is no memory. */
bool tokens_read(Tokens *tokens, const char *text, size_t length);
void tokens_free(Tokens *tokens);

static inline int tokens_end(const Tokens *tokens) { return (int)tokens->list.count; }

static inline const SourceToken *token_at(const Tokens *tokens, int index) {
    return &tokens->list.items[index > 0 && index < tokens_end(tokens) ? index : 0];
}

static inline bool token_is(const Tokens *tokens, int index, const char *text) {
    const SourceToken *token = token_at(tokens, index);
    return token->text[0] == text[0] && (size_t)token->length == strlen(text) &&
           memcmp(token->text, text, (size_t)token->length) == 0;
}

static inline bool token_is_word(const Tokens *tokens, int index) {
    return token_at(tokens, index)->kind == TOKEN_WORD;
}

/* Its place, from 1, among the choices, which have a space between them; or 0. */
int token_among(const Tokens *tokens, int index, const char *choices);
bool tokens_equal(const SourceToken *a, const SourceToken *b);

/* The next or the previous token, stepping over a pair of brackets as one. */
int token_after(const Tokens *tokens, int index);
int token_before(const Tokens *tokens, int index);
/* The other end of a list of template arguments, or 0. */
int angle_closing(const Tokens *tokens, int opening);
int angle_opening(const Tokens *tokens, int closing);
/* Whether the token is the brace of a namespace, or of extern "C". */
bool opens_namespace(const Tokens *tokens, int brace);
/* The first token of the statement or declaration that this one is in. */
int statement_start(const Tokens *tokens, int index);

typedef struct Span {
    int first, end;
} Span;

/* The declaration outside functions and classes that follows this one, or the first after all
 * zeros. False past the last. */
bool next_declaration(const Tokens *tokens, Span *declaration);

void source_file_path(Text *path, const SourceFile *file);

static inline bool token_is_users(const Tokens *tokens, int index) {
    return !tokens->files.items[token_at(tokens, index)->file].is_system;
}

#endif
