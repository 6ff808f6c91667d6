// libshore_preload.so. It loads the storage manager when a program first uses a table, and forwards the hooks to it.
#include <casacore/casa/version.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "hook_table.hpp"

namespace dropin
{
namespace
{

constexpr const char *MANAGER_LIBRARY = "libcasa_shorestman.so";
constexpr const char *TABLES_LIBRARY = "libcasa_tables";

[[noreturn]] void refuse(const std::string &reason)
{
    throw std::runtime_error("SHORE: " + reason);
}

void *find(void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);

    if (!address)
        refuse(dlerror());
    return address;
}

// Python loads it where the default search does not reach.
void *loaded_casacore()
{
    const char *path = nullptr;

    dl_iterate_phdr(
        [](dl_phdr_info *library, size_t, void *found) {
            if (!strstr(basename(library->dlpi_name), TABLES_LIBRARY))
                return 0;
            *static_cast<const char **>(found) = library->dlpi_name;
            return 1;
        },
        static_cast<void *>(&path));

    void *handle = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (!handle)
        refuse("this program does not use casacore as a shared library");
    return handle;
}

// The hooks use private members of casacore, which another version may lay out otherwise.
void check_version(void *library)
{
    void *interposed = dlsym(RTLD_DEFAULT, "getVersion");
    const auto version = reinterpret_cast<const char *(*)()>(interposed ? interposed : find(library, "getVersion"));

    if (strcmp(version(), CASACORE_VERSION) != 0)
        refuse(std::string("`shore run` was built for casacore " CASACORE_VERSION ", but this program uses ") +
               version() + "; build SHORE with that one");
}

// A run path would not do: a sanitizer or a profiler that wraps dlopen makes the loader search its own.
std::filesystem::path manager_path()
{
    Dl_info own = {};

    dladdr(reinterpret_cast<void *>(&manager_path), &own);
    return std::filesystem::path(own.dli_fname).parent_path() / ".." / MANAGER_LIBRARY;
}

HookTable load_hooks()
{
    void *casacore = loaded_casacore();
    HookTable table = {};

    check_version(casacore);
#define FIND_HOOK(name, symbol, Result, parameters, arguments) \
    table.name = reinterpret_cast<decltype(table.name)>(find(casacore, symbol));
    SHORE_HOOKS(FIND_HOOK)

    void *manager = dlopen(manager_path().c_str(), RTLD_NOW);
    if (!manager)
        refuse(dlerror());
    if (find(manager, "getVersion") != find(casacore, "getVersion"))
        refuse("this program brings a casacore of its own, which SHORE was not built with");
    reinterpret_cast<decltype(&shore_casacore_hook)>(find(manager, "shore_casacore_hook"))(&table);
    return table;
}

const HookTable &hooks()
{
    static const HookTable table = load_hooks();

    return table;
}

} // namespace

#define FORWARD_HOOK(name, symbol, Result, parameters, arguments)                            \
    __attribute__((visibility("default"))) Result forward_##name parameters __asm__(symbol); \
    Result forward_##name parameters                                                         \
    {                                                                                        \
        return hooks().name arguments;                                                       \
    }
SHORE_HOOKS(FORWARD_HOOK)

} // namespace dropin
