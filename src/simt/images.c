/* Which parts of the program and its libraries a kernel may use. */
#include "simt/simt.h"

#include "base/math.h"

#include <link.h>

typedef struct {
    uintptr_t address;
    bool takes_variables;
    bool is_in_image;
    HostRange allowed;
    const MarkedVariable *variable;
} Search;

static HostRange range_of(const MarkedVariable *variable) {
    return (HostRange){(uintptr_t)variable->start, variable->bytes};
}

static bool is_as_on_device(const MarkedVariable *variable) {
    const uint8_t *start = variable->start;
    if (variable->kind == VARIABLE_PRESET)
        return !memcmp(start, variable->initial, variable->bytes);
    return variable->kind != VARIABLE_ZEROED ||
           (!*start && !memcmp(start, start + 1, variable->bytes - 1));
}

static void search_notes(Search *search, HostRange notes) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.bytes;) {
        const ElfW(Nhdr) *note = (const void *)bytes_at(notes.start + at);
        const uint8_t *name = (const uint8_t *)(note + 1);
        at += sizeof *note + (size_t)(round_up(note->n_namesz, 4) + round_up(note->n_descsz, 4));
        if (at > notes.bytes || note->n_namesz != sizeof GLOBALS_NOTE ||
            memcmp(name, GLOBALS_NOTE, sizeof GLOBALS_NOTE) != 0)
            continue;
        for (const MarkedVariable *each = past_offset(name + sizeof GLOBALS_NOTE); each->start;
             each++)
            if (range_holds(range_of(each), search->address) && is_as_on_device(each))
                search->variable = each;
    }
}

/* The thread-local variables are the built-in ones, such as block_idx. */
static void search_part(Search *search, const struct dl_phdr_info *image, const ElfW(Phdr) * part) {
    HostRange range = {image->dlpi_addr + part->p_vaddr, part->p_memsz};
    if (part->p_type == PT_TLS && image->dlpi_tls_data)
        range.start = (uintptr_t)image->dlpi_tls_data;
    if (!range_holds(range, search->address)) return;
    search->is_in_image |= part->p_type == PT_LOAD;
    if (part->p_type == PT_LOAD  ? search->takes_variables || !(part->p_flags & PF_W)
        : part->p_type == PT_TLS ? image->dlpi_tls_data != NULL
                                 : part->p_type == PT_GNU_RELRO)
        search->allowed = range;
}

static int search_image(struct dl_phdr_info *image, size_t size, void *context) {
    (void)size;
    Search *search = context;
    const ElfW(Phdr) *end = image->dlpi_phdr + image->dlpi_phnum;
    for (const ElfW(Phdr) *part = image->dlpi_phdr; part < end; part++)
        search_part(search, image, part);
    for (const ElfW(Phdr) *part = image->dlpi_phdr; search->is_in_image && part < end; part++)
        if (part->p_type == PT_NOTE && part->p_align == 4)
            search_notes(search, (HostRange){image->dlpi_addr + part->p_vaddr, part->p_memsz});
    return search->is_in_image || search->allowed.bytes;
}

const MarkedVariable *image_variable(uintptr_t address) {
    Search search = {.address = address};
    dl_iterate_phdr(search_image, &search);
    return search.variable;
}

/* Loads and stores remember their latest ranges apart. */
ImagePart image_part(Runtime *runtime, uintptr_t address, bool write) {
    HostRange *known = runtime->images[write];
    for (size_t i = 0; i < COUNT_OF(runtime->images[0]); i++)
        if (range_holds(known[i], address)) return IMAGE_DEVICE;
    Search search = {address, .takes_variables = !runtime->apart};
    dl_iterate_phdr(search_image, &search);
    const MarkedVariable *variable = search.variable;
    if (!search.allowed.bytes && variable && (!write || variable->kind <= VARIABLE_CONSTANT))
        search.allowed = range_of(variable);
    if (write && variable && variable->kind == VARIABLE_OWN)
        core_will_change_variable(runtime->core, variable->start, variable->bytes);
    if (!search.allowed.bytes) return search.is_in_image ? IMAGE_HOST : IMAGE_NONE;
    memmove(known + 1, known, sizeof runtime->images[0] - sizeof *known);
    known[0] = search.allowed;
    return IMAGE_DEVICE;
}
