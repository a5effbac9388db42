/* Instructions. A family holds all that is true of one: its fields, rules, footprint and effect,
 * how garbage passes through it, and its cost. No code outside this folder asks which family it
 * has.
 *
 * The machine takes an instruction through three steps. isa_decode checks the fields and makes a
 * Work, which no longer depends on the core's registers. The family's `footprint` lists the bytes
 * that it will touch, and the machine checks them against the memories. Only then, when its pipe
 * reaches it, does `effect` run, so an effect needs no bounds checks of its own. The first two
 * steps are taken once for a line in a loop (machine/plan.h), so they are the place for slow
 * choices.
 */
#ifndef ISA_ISA_H
#define ISA_ISA_H

#include "isa/foresight.h"
#include "numeric/update.h"
#include "state/atomics.h"
#include "state/core_state.h"
#include "state/footprint.h"

/* A scalar load or store. It has no opcode, because a load gives a value. */
typedef struct ScalarFields {
    cv_ref at;
    bool real; /* the value is a float's bits; otherwise an int64_t, which a store wraps */
    bool write;
    uint64_t bits;
    bool updates; /* atomically, and loads the old bits */
    cv_update update;
    uint64_t compare;
} ScalarFields;

/* The blocks of a transpose, as decoding has found them among its operands. */
enum { TRANSPOSE_BLOCKS = 16 };
typedef struct TransposeFields {
    cv_transpose_fields given;
    int32_t offset_bytes[2][TRANSPOSE_BLOCKS]; /* for dst, then for src */
    uint8_t operand[2][TRANSPOSE_BLOCKS];
} TransposeFields;

typedef union Fields {
#define MEMBER(constant, name) cv_##name##_fields name;
    CV_INSTRUCTIONS_(MEMBER)
#undef MEMBER
    ScalarFields scalar;
    TransposeFields transposing;
} Fields;

typedef struct Operand {
    const char *role; /* the name of its field */
    int32_t buffer;   /* 0 if it was left out */
    cv_dtype dtype;
    cv_memory memory;
    bool strided;
    bool second_ub;       /* a cube core reaches vector core 1 with it, and not vector core 0 */
    bool loosely_aligned; /* working kernels are known to break its alignment */
    bool by_register;     /* a vector function reaches it with a load or a store */
    bool by_indices;      /* which a register holds */
    bool by_threads;      /* which have made the access already */
    bool bypasses_l2;
    int64_t alignment_bytes;
    int64_t address;      /* of the buffer */
    int64_t offset_bytes; /* within the buffer */
    int64_t room_bytes;   /* from there to the end of the memory or tensor */
    int64_t tile;         /* the number that chose its slot, or -1 */
    Stream stream;        /* where it is on the host, and a vector operand's pitches */
} Operand;

/* Consecutive repeats of a vector instruction under one mask. */
typedef struct Pass {
    int64_t first, repeats;
    uint64_t mask[2];
    bool full;
} Pass;

/* A count makes up to two passes: whole repeats and a tail. */
typedef struct Sweep {
    int64_t lanes;
    int pass_count;
    Pass passes[2];
} Sweep;

enum { MOST_OPERANDS = 6 };

/* Where a decoded instruction still holds, when its line comes again with the same fields. */
typedef enum Reuse {
    /* Wherever its operands have moved, so long as each that is written lies over the others as it
     * did, or stays apart from their footprints. That is all that decoding may ask of offsets. */
    REUSE_ANYWHERE,
    REUSE_IN_PLACE, /* it has asked more */
    REUSE_NEVER     /* it has read what a field points to */
} Reuse;

typedef struct VectorChoice {
    LanewiseRoutine *routine; /* NULL if it takes more steps than one */
    LanewiseRoutine *direct;  /* the same, if one call on the operands does all; or NULL */
    bool is_one_call;         /* perhaps with a scalar */
    bool cuts_tails;          /* a short last repeat is computed whole, and its start is stored */
    size_t short_bytes;       /* that are stored, if such a repeat is all; or 0 */
} VectorChoice;

/* What a family's `decode` has chosen for its effect. */
typedef union Chosen {
    VectorChoice vector;
    Conversion conversion;
} Chosen;

typedef struct Work {
    const struct Family *family;
    const Architecture *architecture;
    const char *name; /* for messages */
    cv_site site;
    cv_pipe pipe;
    bool ends_in_order; /* it finishes before the next instruction of its pipe starts */
    bool doubtful;      /* it can run, but decoding has left a warning in the fault */
    bool foreign;       /* decoding failed, since it is work for the other kind of core */
    bool by_tensor;     /* the vendor's compiler can see what it touches */
    bool is_cached;     /* it reaches GM through the scalar unit's cache */
    bool pads_with_garbage;
    Reuse reuse;
    uint64_t chip_moves; /* from 1, counts the changes of its on-chip operands' places */
    uint32_t number;     /* its place on that pipe, from 1 */
    uint64_t step;       /* and in its core's program */
    cv_atomic atomic;
    cv_dtype atomic_dtype;
    cv_unit_flag unit_flag; /* for its accesses to L0C */
    uint64_t scalar_bits;
    /* If scalar_bits is all that comes of a double among the fields: its type, and where that is.
     */
    cv_dtype free_scalar_dtype;
    size_t free_scalar_offset;
    const void *payload; /* the issuer's memory, which the machine copies if the work must wait */
    size_t payload_bytes;
    Sweep sweep;
    Chosen chosen;
    Operand operands[MOST_OPERANDS]; /* in the order of the family's fields */
    Fields fields;
} Work;

/* The atomic kinds are in the order of cv_atomic. Each commutes only with itself. */
typedef enum AccessKind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ATOMIC_ADD,
    ACCESS_ATOMIC_MAX,
    ACCESS_ATOMIC_MIN,
    ACCESS_KINDS
} AccessKind;

/* Updates of one kind do not race with each other. Those that no store can make count as adds. */
static inline AccessKind update_kind(cv_update update) {
    return update == CV_UPDATE_MAX   ? ACCESS_ATOMIC_MAX
           : update == CV_UPDATE_MIN ? ACCESS_ATOMIC_MIN
                                     : ACCESS_ATOMIC_ADD;
}

static inline bool is_atomic(AccessKind kind) { return kind > ACCESS_WRITE; }

/* How an instruction takes an on-chip tile to be laid out: in `count` lines that start evenly
 * apart. They are the columns of blocks of an NZ tile, or in UB rows. All zeros says nothing. */
typedef struct TileLines {
    int64_t count, run_bytes, pitch_bytes;
    bool is_not_nz;       /* it is written row by row, where readers take NZ; it has no pitch */
    bool are_rows;        /* the kernel has given their true length, and not only whole blocks */
    bool rest_is_padding; /* the footprint runs on between them, over bytes that hold nothing */
} TileLines;

typedef struct Access {
    Footprint bytes; /* from the start of the operand's buffer */
    const Operand *operand;
    AccessKind kind;
    int64_t padding_bytes; /* so many at the end may be padding that nothing uses */
    TileLines lines;
} Access;

typedef struct Accesses {
    const Access *items;
    int count;
} Accesses;

#define FOR_EACH_ACCESS(access, all)                                                               \
    for (const Access *access = (all).items; /* NOLINT(bugprone-macro-parentheses) */              \
         (access) < (all).items + (all).count; (access)++)

/* A mask can cut a repeat of each operand into 68 spans. Reads come before writes. */
typedef struct AccessList {
    int count;
    Access items[MOST_OPERANDS * 72];
} AccessList;

/* The registers that vector instructions write when they run. */
typedef struct VectorResults {
    uint8_t compared[16];
    uint64_t values[CV_RESULT_MERGED3 + 1];
} VectorResults;

/* What a vector function has done with its registers. */
typedef struct Tally {
    int64_t operations, slow_operations; /* the first counts the second too */
    int64_t accesses;
} Tally;

struct Picks;

/* What an effect may use. */
typedef struct Executor {
    const Compute *compute;
    uint8_t *scratch; /* MATMUL_SCRATCH_BYTES */
    AtomicLog *atomics;
    bool digesting;
    uint64_t digest; /* of what the instruction stored to GM, if digesting */
    uint64_t loaded; /* by a scalar load */
    VectorResults results;
    Tally tally;
    /* Declares an access that depends on data. If it gives false, the effect must return. */
    bool (*touch)(struct Executor *executor, const Access *access);
    /* The same for many, which lie in `span`: see picks.h. It may be NULL. */
    bool (*touch_picks)(struct Executor *executor, const Access *span, const struct Picks *picks);
    struct RegisterUnit *registers;               /* NULL until the core first uses one */
    void (*call_ends)(struct Executor *executor); /* may be NULL */
    Fault *fault;
    bool failed;  /* with that fault, */
    bool refused; /* or because `touch` gave false, which has been reported */
    Foresight foresight;
} Executor;

typedef struct Decoder {
    CoreState *state;
    const Architecture *architecture;
    Work *work;
    Fault *fault;
    int free_scalars; /* taken so far */
} Decoder;

typedef enum FieldKind {
    FIELD_OPERAND,
    FIELD_OPTIONAL_OPERAND,
    FIELD_COUNT,   /* int64_t, from 0 to the chip's limit number `bound` */
    FIELD_CHOICE,  /* an enum, from 0 to `bound` */
    FIELD_SWITCH,  /* bool */
    FIELD_NUMBER,  /* double */
    FIELD_INTEGER, /* 64 bits, whose range the family checks */
} FieldKind;

typedef struct Field {
    const char *name;
    size_t offset;
    FieldKind kind;
    int bound;
} Field;

/* An instruction that has run, for the cycle model. */
typedef struct Timed {
    const Work *work;
    const struct Rates *rates;
    Accesses accesses;
    /* Of a function: its registers' work, and what it has reached by address. */
    Tally tally;
    int64_t pointer_bytes;
} Timed;

typedef struct Cost {
    double cycles;  /* for which it holds its pipe */
    double latency; /* from then until its result is there */
} Cost;

/* What the machine and the checks must know of a family, beyond its accesses. */
typedef enum Trait {
    NO_TRAITS = 0,
    TAKES_STRIDES = 1,   /* its operands may come from cv_strided */
    RUNS_CODE = 2,       /* of the kernel's, which declares its own accesses */
    REACHES_BY_DATA = 4, /* its effect declares part of its footprint, from offsets or bits */
    CHOOSES = 8,         /* its results are some of its sources, so garbage is not mixed in */
    MAY_POLL = 16,       /* a loop may wait for a store to GM with it, or make that store */
    CLEARS_PADDING = 32, /* kernels let it race with a copy that writes the same padding */
} Trait;

struct Flowing;

/* It is always given whole and in order, so that the compiler notices a part that is missing. */
typedef struct Family {
    const char *name;
    size_t fields_bytes;
    const Field *fields; /* ends with a null name */
    unsigned traits;
    /* Runs after the fields' own ranges are checked. Sets the pipe. */
    bool (*decode)(Decoder *decoder);
    /* An empty list means that the instruction does nothing, unless it runs code. */
    void (*footprint)(const Work *work, AccessList *list);
    void (*effect)(const Work *work, Executor *executor);
    void (*follow)(struct Flowing *flowing); /* see follow.h */
    Cost (*cost)(const Timed *timed);        /* see cost.h */
} Family;

static inline bool work_has(const Work *work, unsigned traits) {
    return work->family->traits & traits;
}

#define DECLARE_FAMILY(constant, name) extern const Family family_##name;
CV_INSTRUCTIONS_(DECLARE_FAMILY)
extern const Family family_scalar;

enum { OPCODE_COUNT = 0 CV_INSTRUCTIONS_(PLUS_ONE) };
extern const Family *const isa_families[OPCODE_COUNT] __attribute__((visibility("hidden")));

/* NULL for an opcode that there is not. */
static inline const Family *isa_family(cv_opcode opcode) {
    return (unsigned)opcode < OPCODE_COUNT ? isa_families[opcode] : NULL;
}

/* Fills `work` from its family, site and fields, which the caller has set. */
bool isa_decode(Work *work, CoreState *state, Fault *fault);

/* Says how data can get between two memories that no path joins. Gives false. */
bool hint_route(Fault *fault, const Architecture *architecture, cv_memory from, cv_memory to);
/* The same for two types that no cast joins. */
bool hint_cast_route(Fault *fault, const Architecture *architecture, cv_dtype to, cv_dtype from);
/* The rule that a cast with these modes breaks, or NULL. */
const char *cast_mode_rule(cv_dtype to, cv_dtype from, cv_round round, cv_overflow overflow);

/* Resolves a reference that is not a field of an instruction. */
bool isa_operand(Operand *operand, const CoreState *state, const cv_ref *ref, const char *role,
                 Fault *fault);

#endif
