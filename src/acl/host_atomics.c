/* Under the option that cc/announce.h explains, g++ also turns the host's atomic operations into
 * calls, which come here. Each is as strong as any order that it may be asked for. */
#include "acl/internal.h"

#define ORDER __ATOMIC_SEQ_CST
#define NAME(bits, name) cv_host_atomic##bits##_##name
#define WORD(bits) uint##bits##_t

#define CHANGE(bits, name, builtin)                                                                \
    CV_ACL_ WORD(bits) NAME(bits, name)(WORD(bits) * at, WORD(bits) value) {                       \
        return builtin(at, value, ORDER);                                                          \
    }
#define SWAP(bits, name)                                                                           \
    CV_ACL_ int NAME(bits, name)(WORD(bits) * at, WORD(bits) * expected, WORD(bits) value) {       \
        return __atomic_compare_exchange_n(at, expected, value, false, ORDER, ORDER);              \
    }
#define ATOMICS(bits)                                                                              \
    CV_ACL_ WORD(bits) NAME(bits, load)(const WORD(bits) * at) {                                   \
        return __atomic_load_n(at, ORDER);                                                         \
    }                                                                                              \
    CHANGE(bits, store, __atomic_exchange_n)                                                       \
    CHANGE(bits, exchange, __atomic_exchange_n)                                                    \
    CHANGE(bits, fetch_add, __atomic_fetch_add)                                                    \
    CHANGE(bits, fetch_sub, __atomic_fetch_sub)                                                    \
    CHANGE(bits, fetch_and, __atomic_fetch_and)                                                    \
    CHANGE(bits, fetch_or, __atomic_fetch_or)                                                      \
    CHANGE(bits, fetch_xor, __atomic_fetch_xor)                                                    \
    CHANGE(bits, fetch_nand, __atomic_fetch_nand)                                                  \
    SWAP(bits, compare_exchange_strong)                                                            \
    SWAP(bits, compare_exchange_weak)

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

CV_ACL_ void cv_host_atomic_thread_fence(void) { __sync_synchronize(); }
CV_ACL_ void cv_host_atomic_signal_fence(void) {}
