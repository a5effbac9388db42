/* The table of live handles, sorted by age. */
#include "acl/internal.h"

#include <string.h>

static VEC(Object) table;
/* Far from small numbers and from addresses, so that neither passes for a handle. */
static const uintptr_t FIRST_HANDLE = (uintptr_t)0xAC1 << 48;
static uintptr_t handles_made;

static const char *const kind_names[] = {"context", "stream",   "event",         "graph",
                                         "binary",  "function", "argument list", "parameter"};

static int compare(const void *key, const void *item) {
    uintptr_t a = (uintptr_t)key, b = (uintptr_t)((const Object *)item)->handle;
    return (a > b) - (a < b);
}

Object *object_find(void *handle) {
    return handle && table.count
               ? bsearch(handle, table.items, table.count, sizeof(Object), compare)
               : NULL;
}

static aclError refuse(Kind kind, void *handle, __typeof__(acl_fail) *fail) {
    static const char *const check = "pass the handle that its creation gave, and check that call";
    aclError code = kind == STREAM ? ACL_ERROR_RT_STREAM_CONTEXT : ACL_ERROR_RT_INVALID_HANDLE;
    if (!handle) return fail(ACL_ERROR_INVALID_PARAM, check, "the %s is null", kind_names[kind]);
    if ((uintptr_t)handle - FIRST_HANDLE >= handles_made || object_find(handle))
        return fail(code, check, "the handle is not that of any %s", kind_names[kind]);
    return fail(code, "destroy it once, after its last use and before what it belongs to",
                "the %s was destroyed, by itself or with what it belonged to", kind_names[kind]);
}

static aclError get(Kind kind, void *handle, Object **object, __typeof__(acl_fail) *fail) {
    Object *found = object_find(handle);
    if (object) *object = found;
    return found && found->kind == kind ? ACL_SUCCESS : refuse(kind, handle, fail);
}

aclError object_get(Kind kind, void *handle, Object **object) {
    return get(kind, handle, object, acl_fail);
}

aclError object_get_to_end(Kind kind, void *handle, Object **object) {
    return get(kind, handle, object, acl_warn);
}

aclError object_new(Object object, void **handle) {
    Object *added = VEC_PUSH(&table);
    if (!added) {
        if (object.release) object.release(object.data);
        return acl_no_memory();
    }
    uintptr_t number = FIRST_HANDLE + handles_made++;
    memcpy(&object.handle, &number, sizeof number);
    *added = object;
    *handle = object.handle;
    return ACL_SUCCESS;
}

void object_end(void *handle) {
    /* An owner is older than what it owns, so it is already among those kept, or it has ended. */
    size_t count = table.count;
    table.count = (size_t)(object_find(handle) - table.items);
    for (size_t i = table.count; i < count; i++) {
        Object object = table.items[i];
        if (object.handle != handle && (!object.owner || object_find(object.owner)))
            table.items[table.count++] = object;
        else if (object.release && object.data)
            object.release(object.data);
    }
}

size_t objects_of(void *owner, Object *objects, size_t room) {
    const Object *found = object_find(owner);
    size_t count = 0;
    for (size_t i = found ? (size_t)(found - table.items) : table.count; i < table.count; i++) {
        if (table.items[i].owner != owner) continue;
        if (count < room) objects[count] = table.items[i];
        count++;
    }
    return count;
}
