/* What the rewriter's output calls. src/cc/rewrite.h shows that output. */
#ifndef CUBEVEC_ASCENDC_HOST_LAUNCH_H
#define CUBEVEC_ASCENDC_HOST_LAUNCH_H

#include "../core.h"

#include <exception>

namespace cubevec {

/* `cubevec cc` learns from the preprocessed text which compiler it has. */
#ifdef __clang__
constexpr char compiled_by_clang[] = __VERSION__;
#else
constexpr char compiled_by_gcc[] = __VERSION__;
#endif

/* It lives from <<< to the end of the call that follows. */
struct Configuration {
    int64_t blocks;
    const void *stream;
    int64_t dynamic_ub_bytes = 0;
    cv_site site;
    bool is_used = false;
    void *outer = *cv_configuration_();

    /* The second argument was once a pointer, and had to be null. */
    template <class Bytes = std::nullptr_t>
    Configuration(int64_t count, Bytes bytes = nullptr, const void *given = nullptr, Site at = {})
        : blocks(count), stream(given), site(at) {
        if constexpr (std::is_integral_v<Bytes>) dynamic_ub_bytes = static_cast<int64_t>(bytes);
        *cv_configuration_() = this;
    }
    Configuration(const Configuration &) = delete;
    ~Configuration() {
        *cv_configuration_() = outer;
        if (!is_used && !std::uncaught_exceptions())
            cv_device_refuse_(site, "a launch",
                              "<<<>>> has called a function that is not a kernel: one without "
                              "__global__, or another library's function of the same name");
    }
};

/* What the rewriter has seen of a kernel, in one pass. */
struct Kernel {
    const char *name;
    int stated; /* a cv_cores, or 0 */
    int used;   /* CV_CUBE, CV_VECTOR, both as CV_MIX, or 0 */
    const char *const *parameters;
    cv_site site;
};

/* A kernel as the cube pass or the vector pass has compiled it. */
struct Body {
    const char *file, *signature;
    bool cube;
    Kernel kernel;
    void (*body)();
    const Body *next;
};

} // namespace cubevec

/* The only name that those passes share with the rest of the program. */
extern "C" {
/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak */
__attribute__((weak, visibility("hidden"))) const cubevec::Body *cubevec_passes;
}

namespace cubevec {

#if defined(__DAV_CUBE__) || defined(__DAV_VEC__)

struct Enrolment : Body {
    explicit Enrolment(const Body &own) : Body(own) {
#ifdef __DAV_CUBE__
        cube = true;
#endif
        next = cubevec_passes;
        cubevec_passes = this;
    }
};

/* Only initialisers with a priority are kept from these passes. */
template <class Source>
__attribute__((init_priority(101))) Enrolment enrolment(Source::cubevec_pass());

#else

[[maybe_unused]] static const bool chip_is_preferred = cv_device_prefer_chip(CUBEVEC_CHIP);

#endif

inline const Body *find_pass(const Body &own, bool cube) {
    const Body *pass = cubevec_passes;
    while (pass && (pass->cube != cube || __builtin_strcmp(pass->signature, own.signature) != 0 ||
                    __builtin_strcmp(pass->file, own.file) != 0))
        pass = pass->next;
    return pass;
}

inline void refuse_stranded(Site at = {}) {
    if (cv_in_kernel())
        refuse(at, "unsupported",
               "this function is called from another file, and its own is compiled for each kind "
               "of core; move it to a header, as an inline function");
}

inline void refuse_without_body(Site at = {}) {
    refuse(at, "invalid-argument",
           "the device has no code for this kernel, as only the host's pass defines or launches "
           "it; take it out from under the test of __CCE_AICORE__");
}

template <class T> const void *address_in(const T &argument) {
    if constexpr (std::is_pointer_v<T> || std::is_same_v<T, uint64_t>)
        return (const void *)argument;
    else
        return nullptr;
}

template <class T> T user_workspace(T workspace) {
    if constexpr (std::is_pointer_v<T>)
        return workspace ? (T)((uintptr_t)workspace + CV_SYSTEM_WORKSPACE_BYTES_) : workspace;
    else
        return workspace;
}

static inline void run(Kernel kernel, const Body *const passes[2], cv_device_launch launch) {
    const auto *configuration = static_cast<const Configuration *>(*cv_configuration_());
    if (!configuration) {
        cv_device_refuse_(kernel.site, kernel.name,
                          "a kernel is called without <<<blocks, 0, stream>>>");
        return;
    }
    for (int i = 0; i < 2; i++) {
        if (!passes[i]) continue;
        kernel.used |= passes[i]->kernel.used & (passes[i]->cube ? CV_CUBE : CV_VECTOR);
        if (!kernel.stated) kernel.stated = passes[i]->kernel.stated;
    }
    launch.name = kernel.name;
    launch.cores = cv_cores(kernel.stated ? kernel.stated : kernel.used ? kernel.used : CV_VECTOR);
    launch.site = kernel.site;
    launch.cores_inferred = !kernel.stated;
    launch.blocks = configuration->blocks;
    launch.stream = configuration->stream;
    launch.call_site = configuration->site;
    launch.dynamic_ub_bytes = configuration->dynamic_ub_bytes;
    launch.chip = CUBEVEC_CHIP;
#ifdef CUBEVEC_NO_AUTO_SYNC
    launch.no_auto_sync = true;
#endif
    cv_device_run(&launch);
}

/* Each core gets its own copies of the arguments. A graph keeps the bytes of `call`. */
template <class Source, class... Parameters>
static void launch(void (*body)(Parameters...), const void *workspace,
                   Same<Parameters>... arguments) {
#if defined(__DAV_CUBE__) || defined(__DAV_VEC__)
    static_cast<void>(&enrolment<Source>);
#endif
    const Body own = Source::cubevec_pass();
    const Body *const passes[2] = {find_pass(own, false), find_pass(own, true)};
    auto call = [=]() mutable {
        const Body *pass = passes[cv_is_cube()];
        (pass ? reinterpret_cast<decltype(body)>(pass->body) : body)(arguments...);
    };
    if (*cv_configuration_()) static_cast<Configuration *>(*cv_configuration_())->is_used = true;
    if (cv_in_kernel()) return call(); /* from ICPU_RUN_KF */
    cv_parameter parameters[] = {{nullptr, address_in(arguments)}..., {}};
    for (size_t i = 0; i < sizeof...(Parameters) && own.kernel.parameters[i]; i++)
        parameters[i].name = own.kernel.parameters[i];
    cv_device_launch given = {};
    given.kernel = [](const void *function) { (*(decltype(call) *)function)(); };
    given.args = &call;
    given.args_bytes = sizeof call;
    given.parameters = parameters;
    given.parameter_count = sizeof...(Parameters);
    given.workspace = const_cast<void *>(workspace);
    run(own.kernel, passes, given);
}

template <class Array>
Array &array(cv_memory memory, const void *key, const char *name, Site at = {}) {
    int64_t bytes = 0;
    if constexpr (!std::is_array_v<Array> || std::extent_v<Array> != 0) bytes = sizeof(Array);
    return *static_cast<Array *>(cv_address(cv_array_at(at, key, name, memory, bytes)));
}

/* Counts a local variable for as long as it lives. */
template <class Named> class OnStack {
    using Element = std::conditional_t<std::is_object_v<Named>, Named, char>;
    size_t bytes_;

  public:
    CUBEVEC_INLINE OnStack(cv_site at, const char *name, size_t bytes = sizeof(Element))
        : bytes_(cv_stack_bytes_(bytes, sizeof(Element), !std::is_trivial_v<Element>)) {
        if (bytes_) cv_stack_take_(at, name, bytes_);
    }
    OnStack(const OnStack &) = delete;
    CUBEVEC_INLINE ~OnStack() {
        if (bytes_) cv_stack_give_back_(bytes_);
    }

    /* For an array with no initialiser. The compiler drops it where it is plainly overwritten. */
    CUBEVEC_INLINE static void fill(void *array, size_t bytes) {
        constexpr int mask = std::is_same_v<Element, bool> ? 1 : 0xFF;
        if constexpr (std::is_trivial_v<Element> && !std::is_const_v<Element>)
            __builtin_memset(array, cv_fresh_byte_() & mask, bytes);
    }
};

} // namespace cubevec

#endif
