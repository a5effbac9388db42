#include "cc/host_view.h"

#include "cc/cache.h"
#include "cc/host.h"

typedef VEC(CacheKey) Hashes;

/* The end of the body that starts here, if only the device runs it. */
static int device_body_end(const Tokens *tokens, int brace) {
    bool is_device = false;
    for (int i = statement_start(tokens, brace); i < brace; i = token_after(tokens, i)) {
        if (token_is(tokens, i, "__host__")) return 0;
        is_device |= is_device_keyword(tokens, i);
    }
    return is_device ? token_at(tokens, brace)->partner : 0;
}

static CacheKey hash_for_host(const Tokens *tokens, int first, int end) {
    CacheKey key = cache_key();
    for (int i = first; i < end; i++) {
        cache_key_add(&key, token_at(tokens, i)->text, (size_t)token_at(tokens, i)->length);
        int body_end = token_is(tokens, i, "{") ? device_body_end(tokens, i) : 0;
        if (body_end) i = body_end;
    }
    return key;
}

static int compare_hashes(const void *left, const void *right) {
    return memcmp(left, right, sizeof(CacheKey));
}

/* A declaration that only the device has cannot change what the host does. */
static bool declares_alike(const Tokens *device, const Tokens *host) {
    Hashes hashes = {0};
    for (Span each = {0}; next_declaration(device, &each);) {
        CacheKey *added = token_is_users(device, each.end - 1) ? VEC_PUSH(&hashes) : NULL;
        if (added) *added = hash_for_host(device, each.first, each.end);
    }
    if (hashes.items) qsort(hashes.items, hashes.count, sizeof(CacheKey), compare_hashes);
    bool is_alike = true;
    for (Span each = {0}; is_alike && next_declaration(host, &each);) {
        if (!token_is_users(host, each.end - 1)) continue;
        CacheKey key = hash_for_host(host, each.first, each.end);
        is_alike =
            hashes.items && bsearch(&key, hashes.items, hashes.count, sizeof key, compare_hashes);
    }
    VEC_FREE(&hashes);
    return is_alike;
}

static bool has_launch_of(const Tokens *host, const Tokens *device, int launch) {
    for (int i = 1; i < tokens_end(host); i++)
        if (opens_launch(host, i) &&
            tokens_equal(token_at(host, i - 1), token_at(device, launch - 1)))
            return true;
    return false;
}

static bool warn_of_lost_launches(const Tokens *device, const Tokens *host) {
    bool any = false;
    for (int i = 1; i < tokens_end(device); i++) {
        if (!opens_launch(device, i) || has_launch_of(host, device, i)) continue;
        Text path = {0};
        source_file_path(&path, &device->files.items[token_at(device, i)->file]);
        remark("%s:%d: warning: this launch is never made, as the host's pass has no "
               "__CCE_AICORE__; let the test hold also where that is not defined",
               text_string(&path), token_at(device, i)->line);
        text_free(&path);
        any = true;
    }
    return any;
}

bool host_sees_other_code(const Tokens *device, const Tokens *host) {
    return warn_of_lost_launches(device, host) || !declares_alike(device, host);
}

bool blank_kernel_bodies(Text *source) {
    Tokens tokens = {0};
    bool is_read =
        source->length <= MOST_SOURCE_BYTES && tokens_read(&tokens, source->chars, source->length);
    for (int i = 1; is_read && i < tokens_end(&tokens); i++) {
        int body = token_is(&tokens, i, "__global__") ? function_of(&tokens, i).body : 0;
        if (!body) continue;
        for (i = body + 1; i < token_at(&tokens, body)->partner; i++) {
            char *at = source->chars + (token_at(&tokens, i)->text - source->chars);
            for (char *end = at + token_at(&tokens, i)->length; at < end; at++)
                if (*at != '\n') *at = ' ';
        }
    }
    tokens_free(&tokens);
    return is_read;
}
