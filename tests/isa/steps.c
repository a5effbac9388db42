/* Fills a step's struct through its field table, and makes the public call. */
#include "steps.h"

#include "isa/family.h"
#include "numeric/real.h"

#include <stdio.h>
#include <stdlib.h>

/* The arguments of the calls that are not instructions. */
typedef struct {
    cv_ref dst, src;
    int64_t high, low, elements, value;
    double pad_value;
    int mode;
} Arguments;

#define FIELDS Arguments
static const Field argument_fields[] = {
    OPERAND(dst),
    OPERAND(src),

    COUNT(high, 32_BITS),
    COUNT(low, 32_BITS),
    COUNT(elements, 32_BITS),
    COUNT(value, 32_BITS),
    NUMBER(pad_value),

    CHOICE(mode, CV_ATOMIC_MIN),
    END_OF_FIELDS,
};

void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "bad request: %s\n", what);
    exit(2);
}

cv_memory memory_named(const char *name) {
    if (!strcmp(name, "UB1")) return CV_UB;
    cv_memory memory = 0;
    while (strcmp(memory_name(memory), name) != 0) require((int)++memory < MEMORY_COUNT, name);
    return memory;
}

static int64_t whole(const char *text) { return (int64_t)strtoull(text, NULL, 10); }

/* An unknown type stays unknown, for the engine to refuse. */
static cv_ref operand(char *text, const cv_ref *buffers) {
    cv_ref ref = buffers[memory_named(strsep(&text, ":"))];
    const char *name = strsep(&text, ":");
    require(text, "an operand has three parts");
    cv_dtype dtype = 1;
    while (dtype_is_valid(dtype) && strcmp(dtype_name(dtype), name) != 0) dtype++;
    ref = cv_as(cv_at(ref, whole(strsep(&text, ":"))), dtype);
    if (!text) return ref;
    int64_t block_stride = whole(strsep(&text, ":"));
    require(text, "a strided operand has five parts");
    return cv_strided(ref, block_stride, whole(text));
}

static void fill(void *target, const Field *fields, char *line, const cv_ref *buffers) {
    while (line) {
        char *text = strsep(&line, " ");
        const char *name = strsep(&text, "=");
        const Field *field = fields;
        while (field->name && strcmp(field->name, name) != 0) field++;
        require(field->name && text, name);
        void *at = (char *)target + field->offset;
        switch (field->kind) {
        case FIELD_COUNT:
        case FIELD_INTEGER: *(int64_t *)at = whole(text); break;
        case FIELD_CHOICE: *(int *)at = (int)whole(text); break;
        case FIELD_SWITCH: *(bool *)at = whole(text); break;
        case FIELD_NUMBER: *(double *)at = strtod(text, NULL); break;
        default: *(cv_ref *)at = operand(text, buffers);
        }
    }
}

static void invert_bytes(const void *args) {
    const Arguments *a = args;
    const uint8_t *from = cv_call_reads(cv_as(a->src, CV_UINT8), a->elements);
    uint8_t *to = cv_call_writes(cv_as(a->dst, CV_UINT8), a->elements);
    for (int64_t i = 0; i < a->elements; i++) to[i] = (uint8_t)~from[i];
}

/* A float travels as its bits. */
static void call(const char *name, cv_site site, const Arguments *a) {
    if (!strcmp(name, "set_mask"))
        cv_set_mask_at(site, (uint64_t)a->high, (uint64_t)a->low);
    else if (!strcmp(name, "set_mask_count"))
        cv_set_mask_count_at(site, a->elements);
    else if (!strcmp(name, "set_atomic"))
        cv_set_atomic_at(site, (cv_atomic)a->mode);
    else if (!strcmp(name, "set_pad"))
        cv_set_pad_at(site, a->dst.dtype, a->pad_value);
    else if (!strcmp(name, "read_int"))
        printf("loaded %lld\n", (long long)cv_read_int_at(site, a->src));
    else if (!strcmp(name, "read_float"))
        printf("loaded %u\n", float_bits(cv_read_float_at(site, a->src)));
    else if (!strcmp(name, "write_int"))
        cv_write_int_at(site, a->dst, a->value);
    else if (!strcmp(name, "write_float"))
        cv_write_float_at(site, a->dst, bits_float((uint32_t)a->value));
    else if (!strcmp(name, "call_invert"))
        cv_call(invert_bytes, a, sizeof *a);
    else
        require(false, name);
}

void step_run(char *line, cv_site site, const cv_ref buffers[MEMORY_COUNT]) {
    const char *name = strsep(&line, " ");
    for (cv_opcode opcode = 0; isa_family(opcode); opcode++) {
        const Family *family = isa_family(opcode);
        if (strcmp(family->name, name) != 0) continue;
        Fields fields;
        memset(&fields, 0, sizeof fields);
        fill(&fields, family->fields, line, buffers);
        cv_issue(site, opcode, &fields, family->fields_bytes);
        return;
    }
    Arguments arguments = {0};
    fill(&arguments, argument_fields, line, buffers);
    call(name, site, &arguments);
}

void steps_list(void) {
    static const char *const kinds[] = {
        [FIELD_OPERAND] = "operand", [FIELD_OPTIONAL_OPERAND] = "operand",
        [FIELD_COUNT] = "count",     [FIELD_CHOICE] = "choice",
        [FIELD_SWITCH] = "switch",   [FIELD_NUMBER] = "number",
        [FIELD_INTEGER] = "count",
    };
    for (cv_opcode opcode = 0; isa_family(opcode); opcode++) {
        printf("%s", isa_family(opcode)->name);
        for (const Field *field = isa_family(opcode)->fields; field->name; field++)
            printf(" %s=%s", field->name, kinds[field->kind]);
        printf("\n");
    }
}
