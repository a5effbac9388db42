#include "cc/arguments.h"

#include "api/options.h"
#include "cc/host.h"

#define PREPROCESS_WITH_VALUE                                                                      \
    "-I -D -U -include -imacros -isystem -iquote -idirafter -Xpreprocessor"
#define DEPENDENCIES_WITH_VALUE "-MF -MT -MQ"
#define LINK_WITH_VALUE "-l -L -T -u -z -e -Xlinker"
#define OTHERS_WITH_VALUE                                                                          \
    "--chip --npu-soc --npu-arch -o --output -x -mllvm -Xclang -Xassembler -isysroot --sysroot "   \
    "--param "                                                                                     \
    "-target"

Language language_of(const char *path) {
    const char *suffix = strrchr(path, '.');
    if (!suffix) return LANGUAGE_BY_NAME;
    return word_among(suffix, ".asc .cpp .cc .cxx .cce") ? LANGUAGE_ASCENDC
           : word_among(suffix, ".c")                    ? LANGUAGE_C
                                                         : LANGUAGE_BY_NAME;
}

/* ---- The vendor's options ---- */

static int choose_architecture(Arguments *arguments, const char *name) {
    static const char *const older_names = "dav-c220* dav-c310*";
    static const Architecture *const architectures[] = {&dav_2201, &dav_3510};
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (strcmp(name, architectures[i]->name) != 0 &&
            word_among(name, older_names) != (int)i + 1)
            continue;
        arguments->architecture = architectures[i];
        if (arguments->chip && arguments->chip->architecture != architectures[i])
            arguments->chip = NULL;
        return 0;
    }
    return complain("the architecture '%s' is not modelled; give dav-2201 or dav-3510", name);
}

static int choose_chip(Arguments *arguments, const char *name) {
    arguments->chip = chip_named(name);
    if (!arguments->chip) return complain("unknown chip '%s'; `cubevec chips` lists them", name);
    arguments->architecture = arguments->chip->architecture;
    return 0;
}

/* The others tune the vendor's code generator, or turn on what is always on here. */
static int take_vendor_option(Arguments *arguments, const char *word, const char *next) {
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : next ? next : "";
    arguments->is_ascendc = true;
    if (word_among(word, "--npu-arch* --cce-aicore-arch*"))
        return choose_architecture(arguments, value);
    if (word_among(word, "--chip* --npu-soc*")) return choose_chip(arguments, value);
    if (word_among(word, "--cce-auto-sync --cce-auto-sync=*")) {
        if (*value && !word_among(value, "on true off false"))
            return complain("--cce-auto-sync takes on or off, not '%s'", value);
        arguments->no_auto_sync = word_among(value, "off false");
    }
    arguments->is_cached |= word_among(word, "--cached");
    arguments->no_pointer_checks |= word_among(word, "--no-pointer-checks");
    arguments->has_launchers |= word_among(word, "--aclrtlaunch*");
    if (word_among(word, "--aclrtlaunch=*")) arguments->launcher_folder = value;
    return 0;
}

/* Without a choice of its own, the compilation follows CUBEVEC_OPTIONS. */
static int settle_chip(Arguments *arguments) {
    if (arguments->chip || !arguments->is_ascendc) return 0;
    Options options;
    Fault fault = {0};
    int status = options_init(&options, "", &fault) ? 0 : complain("%s", fault.message.chars);
    arguments->chip = options.chip;
    for (size_t i = 0; !status && arguments->architecture &&
                       arguments->chip->architecture != arguments->architecture;
         i++)
        arguments->chip = chip_at(i);
    options_free(&options);
    fault_free(&fault);
    return status;
}

/* ---- The host compiler's options ---- */

static int take_input(Arguments *arguments, const char *path, Language language) {
    if (!language) language = language_of(path);
    Source *source = language ? VEC_PUSH(&arguments->sources) : NULL;
    if (source) *source = (Source){language, arguments->link.list.count};
    words_add(&arguments->link, "%s", path);
    words_add(&arguments->inputs, "%s", path);
    /* ascendc/host/launch.h puts that name into every object. */
    bool is_compiled = !language && file_mentions(path, "cubevec_passes");
    arguments->is_ascendc |= is_compiled || language == LANGUAGE_ASCENDC;
    if (is_compiled && word_among(path + length_without_suffix(path), ".i .ii"))
        remark("accesses through pointers in %s are not checked: that needs its source", path);
    return language && !source ? complain("out of memory") : 0;
}

static Words *list_for(Arguments *arguments, const char *word) {
    if (word_among(word, "-M*")) return &arguments->dependencies;
    if (word_among(word,
                   PREPROCESS_WITH_VALUE " -I* -D* -U* -isystem* -iquote* -Wp,* -nostdinc* -H"))
        return &arguments->preprocess;
    if (word_among(word,
                   LINK_WITH_VALUE " -l* -L* -Wl,* -shared* -static* -rdynamic -pie -no-pie -s"))
        return &arguments->link;
    return &arguments->common;
}

/* `value` is the next word if the option takes one. */
static void take_option(Arguments *arguments, const char *word, const char *value) {
    static const Goal goals[] = {GOAL_PROGRAM, GOAL_DEPENDENCIES, GOAL_DEPENDENCIES, GOAL_TEXT,
                                 GOAL_SYNTAX,  GOAL_ASSEMBLY,     GOAL_OBJECT};
    Goal goal = goals[word_among(word, "-M -MM -E -fsyntax-only -S -c")];
    if (goal < arguments->goal) arguments->goal = goal;
    if (word_among(word, "-MF*")) arguments->dependency_file = value ? value : word + 3;
    if (word_among(word, "-include -imacros -T")) words_add(&arguments->inputs, "%s", value);
    arguments->makes_library |= word_among(word, "-shared");
    arguments->names_dependency_target |= word_among(word, "-MT* -MQ*");
    if (word_among(word, "-o* --output --output=*")) {
        arguments->output = value ? value : word[1] == 'o' ? word + 2 : strchr(word, '=') + 1;
    } else if (word_among(word, "-std=c++* -std=gnu++*")) {
        /* The headers need C++17, and the vendor's compiler takes it whatever a project says. */
        if (!word_among(strchr(word, '+') + 2, "98 03 0x 11 1y 14")) arguments->standard = word;
    } else if (!word_among(word, "-E -fsyntax-only -S -c")) {
        words_add(list_for(arguments, word), "%s", word);
        if (value) words_add(list_for(arguments, word), "%s", value);
    }
}

static int sort_words(Arguments *arguments) {
    char **words = arguments->given.list.items;
    size_t count = arguments->given.list.count;
    Language language = LANGUAGE_BY_NAME;
    int status = 0;
    for (size_t i = 0; i < count && !status; i++) {
        const char *word = words[i];
        bool has_value =
            word_among(word, PREPROCESS_WITH_VALUE " " DEPENDENCIES_WITH_VALUE " " LINK_WITH_VALUE
                                                   " " OTHERS_WITH_VALUE);
        if (has_value && i + 1 == count) return complain("%s needs a value after it", word);
        const char *value = has_value ? words[++i] : NULL;
        if (word[0] != '-' || !word[1]) {
            status = take_input(arguments, word, language);
        } else if (word_among(word, "-x*")) {
            value = value ? value : word + 2;
            language = word_among(value, "asc cce c++") ? LANGUAGE_ASCENDC
                       : word_among(value, "c")         ? LANGUAGE_C
                                                        : LANGUAGE_BY_NAME;
            arguments->is_ascendc |= language == LANGUAGE_ASCENDC;
        } else if (word_among(word, "--npu-* --chip* --cce-* --asc-* --enable-simt --sanitizer "
                                    "--cached --no-pointer-checks --aclrtlaunch --aclrtlaunch=*") ||
                   (value && word_among(word, "-mllvm") && word_among(value, "-cce-* --cce-*"))) {
            status = take_vendor_option(arguments, word, value);
        } else {
            take_option(arguments, word, value);
        }
    }
    return status;
}

int arguments_read(Arguments *arguments, int count, char **words) {
    arguments->goal = GOAL_PROGRAM;
    arguments->standard = "-std=gnu++17";
    for (int i = 0; i < count; i++) {
        Text text = {0};
        if (words[i][0] == '@' && read_file(words[i] + 1, &text)) {
            words_add_line(&arguments->given, text.chars);
            words_add(&arguments->inputs, "%s", words[i] + 1);
        } else {
            words_add(&arguments->given, "%s", words[i]);
        }
        text_free(&text);
    }
    int status = sort_words(arguments);
    if (!status && (arguments->given.failed || arguments->link.failed || arguments->inputs.failed))
        return complain("out of memory");
    return status ? status : settle_chip(arguments);
}

void arguments_free(Arguments *arguments) {
    Words *lists[] = {&arguments->given,      &arguments->inputs,       &arguments->common,
                      &arguments->preprocess, &arguments->dependencies, &arguments->link};
    for (size_t i = 0; i < COUNT_OF(lists); i++) words_free(lists[i]);
    VEC_FREE(&arguments->sources);
}
