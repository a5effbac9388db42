/* device.h: printf, assert and DumpTensor, and cv_print_tile. Each core has its own text, so the
 * whole reads the same on any number of threads. */
#include "api/device.h"

#include "base/math.h"
#include "base/system.h"

#include <stdio.h>

enum { MOST_PRINTED_BYTES = 1 << 20, WIDEST = 1024, MOST_RANK = 8 };

typedef struct {
    const cv_print_value_ *next, *end;
} Values;

/* The value's own type decides how it is read, so no format can misread the arguments. */
static void add_value(Text *text, Text *spec, char conversion, const cv_print_value_ *value) {
    bool real = value->kind == CV_PRINT_REAL_;
    if (conversion == 's' && value->kind == CV_PRINT_POINTER_) {
        text_add(spec, "s");
        text_add(text, text_string(spec), value->pointer ? (const char *)value->pointer : "(null)");
    } else if (conversion == 'p' && !real) {
        text_add(text, "0x%llx", (unsigned long long)value->whole);
    } else if (conversion == 'c' && !real) {
        text_add(text, "%c", (char)value->whole);
    } else if (strchr("fFeEgGaA", conversion) || real) {
        text_add(spec, "%c", strchr("fFeEgGaA", conversion) ? conversion : 'f');
        text_add(text, text_string(spec),
                 real                              ? value->real
                 : value->kind == CV_PRINT_SIGNED_ ? (double)(int64_t)value->whole
                                                   : (double)value->whole);
    } else if (strchr("uxXo", conversion)) {
        text_add(spec, "ll%c", conversion);
        text_add(text, text_string(spec),
                 (unsigned long long)(value->bytes <= 4 ? (uint32_t)value->whole : value->whole));
    } else {
        text_add(spec, value->kind == CV_PRINT_SIGNED_ ? "lld" : "llu");
        text_add(text, text_string(spec), (long long)value->whole);
    }
}

/* Copies a width or a precision. */
static const char *take_number(Text *spec, const char *at, Values *values) {
    char *end = (char *)at;
    int64_t number = *at >= '0' && *at <= '9' ? strtoll(at, &end, 10) : 0;
    if (*at == '*' && values->next < values->end) number = (int64_t)values->next++->whole;
    end += *at == '*';
    if (end != at) text_add(spec, "%d", (int)max64(0, min64(number, WIDEST)));
    return end;
}

static void add_formatted(Text *text, const char *format, Values values) {
    Text spec = {0};
    while (format && *format) {
        const char *start = format + strcspn(format, "%");
        text_add_bytes(text, format, (size_t)(start - format));
        if (!*start) break;
        const char *at = start + 1 + strspn(start + 1, "-+ #0");
        text_clear(&spec);
        text_add_bytes(&spec, start, (size_t)(at - start));
        at = take_number(&spec, at, &values);
        if (*at == '.') {
            text_add(&spec, ".");
            at = take_number(&spec, at + 1, &values);
        }
        at += strspn(at, "hlzjtL");
        format = at + (*at != '\0');
        if (*at == '%')
            text_add(text, "%%");
        else if (*at && values.next < values.end)
            add_value(text, &spec, *at, values.next++);
        else
            text_add_bytes(text, start, (size_t)(format - start));
    }
    text_free(&spec);
}

/* NULL once the core has printed all that is kept. */
static Text *printed(cv_site site) {
    DeviceCore *device = device_core();
    if (device && core_is_replaying(current_core())) return NULL;
    if (!device || device->printed->length < MOST_PRINTED_BYTES)
        return device ? device->printed : NULL;
    Core *core = current_core();
    fault_set(core_fault(core), CODE_LIMIT, "1 MB of what a core prints is kept, and no more");
    fault_hint(core_fault(core), "print under an `if`, for one core or one pass");
    core_warn(core, site);
    return NULL;
}

void cv_print_(const char *format, const cv_print_value_ *values, size_t count) {
    Text *text = printed((cv_site){0});
    if (text) add_formatted(text, format, (Values){values, values + count});
}

void cv_assert_failed_(cv_site site, const char *expression, const char *format,
                       const cv_print_value_ *values, size_t count) {
    Core *core = current_core();
    Text *message = &core_fault(core)->message;
    fault_set(core_fault(core), CODE_ASSERTION, "`%s` is false%s", expression, *format ? ": " : "");
    add_formatted(message, format, (Values){values, values + count});
    while (message->length && message->chars[message->length - 1] == '\n')
        message->chars[--message->length] = '\0';
    core_stop(core, site);
}

void cv_print_tile(cv_ref ref, int64_t rows, int64_t cols, int64_t pitch, cv_layout layout) {
    Core *core = calling_core((cv_site){0});
    if (!core || core_is_replaying(core)) return;
    Text own = {0};
    Text *text = device_core() && !is_debugged() ? printed(core_last_site(core)) : &own;
    if (text)
        tile_text(text, core, core_last_site(core), ref, (TileShape){rows, cols, pitch, layout});
    if (own.length) fputs(text_string(&own), stdout), fflush(stdout);
    text_free(&own);
}

/* ---- DumpTensor ---- */

static void add_element(Text *text, const void *array, cv_dtype dtype, int64_t index) {
    uint64_t bits = element_get(array, dtype, index);
    if (!dtype_is_integer(dtype))
        text_add(text, "%f", value_to_double(dtype, bits));
    else
        text_add(text, dtype == CV_UINT64 ? "%llu" : "%lld", (long long)value_to_int(dtype, bits));
}

/* How many of the innermost dimensions begin at this element. */
static int rows_begun(int64_t index, const uint32_t *shape, int rank) {
    int begun = 0;
    for (; begun < rank && index % shape[rank - 1 - begun] == 0; begun++)
        index /= shape[rank - 1 - begun];
    return begun;
}

static void add_array(Text *text, cv_ref ref, int64_t elements, const uint32_t *shape, int rank) {
    int64_t cells = 1;
    for (int i = 0; i < rank; i++) cells = min64(cells * shape[i], MOST_PRINTED_BYTES);
    const void *array = cv_address(ref);
    for (int64_t i = 0; i < cells && text->length < MOST_PRINTED_BYTES; i++) {
        text_add(text, "%.*s", rows_begun(i, shape, rank), "[[[[[[[[");
        if (i < elements)
            add_element(text, array, ref.dtype, i);
        else
            text_add(text, "-");
        int ended = rows_begun(i + 1, shape, rank);
        text_add(text, "%.*s%s", ended, "]]]]]]]]", i + 1 == cells ? "" : ended ? ",\n" : ",");
    }
    text_add(text, "\n");
}

/* It shows the bytes once the core's earlier work has finished, and orders nothing for the checks,
 * so a dump cannot hide a race. */
void cv_dump_(cv_site site, cv_ref ref, uint32_t label, int64_t elements, const uint32_t *shape,
              int rank) {
    Runtime *runtime = calling_runtime(site);
    if (!runtime) return;
    Core *core = runtime->core;
    if (!core_check_ref(core_state(core), &ref, "the tensor", core_fault(core)))
        core_stop(core, site);
    Buffer buffer = *core_buffer(core_state(core), ref.buffer);
    if (!buffer.host) return; /* the other side shows it */
    core_await_pipes(core, site, (Pipes)~PIPE(S));
    int64_t room = ref.offset_bytes < 0 ? 0 : max64(buffer.bytes - ref.offset_bytes, 0);
    int64_t shown = min64(elements, room * 8 / dtype_bits(ref.dtype));
    Text *text = printed(site);
    if (!text) return;
    text_add(text, "DumpTensor: desc=%u, addr=0x%llx, data_type=%s, position=%s, dump_size=%lld\n",
             label, (unsigned long long)buffer.address + ref.offset_bytes, dtype_name(ref.dtype),
             memory_name(buffer.memory), (long long)elements);
    uint32_t flat = (uint32_t)elements;
    bool shaped = rank > 0 && rank <= MOST_RANK;
    add_array(text, ref, shown, shaped ? shape : &flat, shaped ? rank : 1);
}
