/* What the output of `cubevec cc --aclrtlaunch` calls. src/cc/launchers.c shows that output. */
#ifndef CUBEVEC_ASCENDC_HOST_ENTRY_H
#define CUBEVEC_ASCENDC_HOST_ENTRY_H

#include "../../acl/cubevec_private.h"
#include "launch.h"

#include <utility>

namespace cubevec {

template <class Signature, Signature *kernel> struct Entry;

template <class... Parameters, void (*kernel)(Parameters...)>
struct Entry<void(Parameters...), kernel> {
    static constexpr size_t bytes[] = {sizeof(Parameters)..., 0};

    template <size_t... i> static void call(const void *const *values, std::index_sequence<i...>) {
        static_cast<void>(values);
        kernel(*static_cast<const std::remove_reference_t<Parameters> *>(values[i])...);
    }

    static void launch(uint32_t blocks, aclrtStream stream, const void *const *values) {
        Configuration configuration(blocks, nullptr, stream);
        configuration.site = {}; /* the caller's is known to libascendcl */
        call(values, std::index_sequence_for<Parameters...>());
    }

    static constexpr cv_entry_ entry = {launch, sizeof...(Parameters), bytes};
};

} // namespace cubevec

#endif
