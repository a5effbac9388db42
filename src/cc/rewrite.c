/* The rewriter's walk over the tokens, and the edits that its parts ask for. */
#include "cc/rewrite.h"

#define KEYWORDS_WITH_BRACKETS "__global__ __mix__"
#define KEYWORDS                                                                                   \
    KEYWORDS_WITH_BRACKETS                                                                         \
    " __aicore__ __host__ __vector__ __cube__ __kfc_workspace__ __simd_vf__ __simt_vf__ "          \
    "__VEC_SCOPE__ __gm__ " MEMORY_KEYWORDS

static Text *insert(Rewrite *rewrite, int place) {
    Insertion *insertion = VEC_PUSH(&rewrite->insertions);
    rewrite->failed |= !insertion;
    if (!insertion) return &rewrite->spare;
    *insertion = (Insertion){.place = place, .order = (int)rewrite->insertions.count};
    return &insertion->text;
}

Text *insert_before(Rewrite *rewrite, int token) { return insert(rewrite, 2 * token); }
Text *insert_after(Rewrite *rewrite, int token) { return insert(rewrite, 2 * token + 1); }

void erase(Rewrite *rewrite, int first, int end) {
    for (int i = first; i < end && i < tokens_end(&rewrite->tokens); i++) rewrite->erased[i] = true;
}

void rewrite_error(Rewrite *rewrite, int token, const char *message) {
    const SourceToken *at = token_at(&rewrite->tokens, token);
    Text path = {0};
    source_file_path(&path, &rewrite->tokens.files.items[at->file]);
    text_add_printable(&rewrite->errors, text_string(&path));
    text_add(&rewrite->errors, ":%d: error: %s\n", at->line, message);
    text_free(&path);
}

void add_tokens(Text *text, const Rewrite *rewrite, int first, int end) {
    const SourceToken *last = NULL;
    for (int i = first; i < end; i++) {
        const SourceToken *token = token_at(&rewrite->tokens, i);
        if (!token->kind || rewrite->erased[i]) continue;
        if (last && last->text + last->length != token->text) text_add(text, " ");
        text_add_bytes(text, token->text, (size_t)token->length);
        last = token;
    }
}

static bool is_keyword(const Tokens *tokens, int index) {
    const SourceToken *token = token_at(tokens, index);
    return token->length > 4 && token->text[0] == '_' && token->text[token->length - 1] == '_' &&
           token_among(tokens, index, KEYWORDS);
}

static void erase_keywords(Rewrite *rewrite) {
    const Tokens *tokens = &rewrite->tokens;
    for (int i = 1; i < tokens_end(tokens); i++) {
        if (!is_keyword(tokens, i)) continue;
        bool brackets =
            token_among(tokens, i, KEYWORDS_WITH_BRACKETS) && token_is(tokens, i + 1, "(");
        erase(rewrite, i, brackets ? token_after(tokens, i + 1) : i + 1);
    }
}

static void rewrite_keyword(Rewrite *rewrite, int index) {
    const Tokens *tokens = &rewrite->tokens;
    if (token_is(tokens, index, "__global__")) rewrite_kernel(rewrite, index);
    if (token_is(tokens, index, "__aicore__") && rewrite->is_one_of_passes)
        rewrite_stranded(rewrite, index);
    if (token_is(tokens, index, "__simd_vf__")) rewrite_vector_function(rewrite, index);
    if (token_is(tokens, index, "__VEC_SCOPE__")) rewrite_vector_scope(rewrite, index);
    if (token_is(tokens, index, "__ubuf__")) rewrite_address(rewrite, index);
    if (token_among(tokens, index, MEMORY_KEYWORDS)) rewrite_array(rewrite, index);
    if (token_among(tokens, index, "__global__ __aicore__ __simt_vf__"))
        rewrite_locals(rewrite, index);
    if (is_device_keyword(tokens, index)) {
        rewrite_printf(rewrite, index);
        rewrite_maths(rewrite, index);
    }
}

static void rewrite_tokens(Rewrite *rewrite) {
    const Tokens *tokens = &rewrite->tokens;
    for (int i = 1; i < tokens_end(tokens); i++) {
        if (is_keyword(tokens, i))
            rewrite_keyword(rewrite, i);
        else if (token_is(tokens, i, "<"))
            rewrite_launch(rewrite, i);
        else if (token_is_word(tokens, i))
            rewrite_copy(rewrite, i);
    }
}

static int compare_insertions(const void *left, const void *right) {
    const Insertion *a = left;
    const Insertion *b = right;
    return a->place != b->place ? a->place - b->place : a->order - b->order;
}

/* An erased token becomes spaces, which keeps the columns of the rest. */
static void write_output(Rewrite *rewrite, const char *text, size_t length, Text *output) {
    Insertion *insertions = rewrite->insertions.items;
    size_t count = rewrite->insertions.count;
    if (count) qsort(insertions, count, sizeof *insertions, compare_insertions);
    const char *done = text;
    size_t next = 0;
    for (int place = 2; place < 2 * tokens_end(&rewrite->tokens); place++) {
        const SourceToken *token = token_at(&rewrite->tokens, place / 2);
        bool erased = rewrite->erased[place / 2];
        if (!erased && (next == count || insertions[next].place > place)) continue;
        const char *at = token->text + (place % 2 ? token->length : 0);
        if (erased && place % 2)
            for (; done < at; done++) text_add_bytes(output, *done == '\n' ? "\n" : " ", 1);
        text_add_bytes(output, done, (size_t)(at - done));
        done = at;
        for (; next < count && insertions[next].place <= place; next++) {
            rewrite->failed |= insertions[next].text.failed;
            text_add_bytes(output, text_string(&insertions[next].text),
                           insertions[next].text.length);
        }
    }
    text_add_bytes(output, done, (size_t)(text + length - done));
}

bool rewrite_source(Rewrite *rewrite, const char *text, size_t length, Text *output) {
    const Tokens *tokens = &rewrite->tokens;
    if (length > MOST_SOURCE_BYTES) {
        text_add(&rewrite->errors, "error: the preprocessed source is larger than 1 GiB\n");
        return false;
    }
    if (tokens_read(&rewrite->tokens, text, length))
        rewrite->erased = calloc(tokens->list.count, sizeof *rewrite->erased);
    if (rewrite->erased) {
        erase_keywords(rewrite);
        find_maths(rewrite);
        rewrite_tokens(rewrite);
        write_output(rewrite, text, length, output);
        add_buffer_names(rewrite, output);
    }
    if (!rewrite->erased || rewrite->failed || output->failed)
        text_add(&rewrite->errors, "error: out of memory\n");
    return !rewrite->errors.length && !rewrite->errors.failed;
}

void rewrite_free(Rewrite *rewrite) {
    for (size_t i = 0; i < rewrite->insertions.count; i++)
        text_free(&rewrite->insertions.items[i].text);
    VEC_FREE(&rewrite->insertions);
    VEC_FREE(&rewrite->kernels);
    declarations_free(rewrite->declarations);
    tokens_free(&rewrite->tokens);
    text_free(&rewrite->errors);
    text_free(&rewrite->maths);
    text_free(&rewrite->spare);
    free(rewrite->erased);
}
