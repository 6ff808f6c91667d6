// The functions of casacore that the preload library replaces. This names no more of casacore than it must, since that
// library is loaded into every program that `shore run` starts, with casacore or without.
#pragma once

namespace casacore
{
class BaseTable;
class ColumnDesc;
class ColumnSet;
class DataManager;
class PlainTable;
class ROIncrementalStManAccessor;
class ROStandardStManAccessor;
class ROTiledStManAccessor;
class SetupNewTable;
class String;
class Table;
class TableDesc;
class TableLock;
class TSMOption;
} // namespace casacore

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators

// A constructor has two symbols.
#define SHORE_ACCESSOR_HOOKS(HOOK, name, Accessor, length)                                   \
    HOOK(name, "_ZN8casacore" length #Accessor "C1ERKNS_5TableERKNS_6StringEb", void,        \
         (Accessor & self, const Table &table, const String &manager, bool by_column),       \
         (self, table, manager, by_column))                                                  \
    HOOK(name##_base, "_ZN8casacore" length #Accessor "C2ERKNS_5TableERKNS_6StringEb", void, \
         (Accessor & self, const Table &table, const String &manager, bool by_column),       \
         (self, table, manager, by_column))

// HOOK(name, symbol, result, parameters, arguments). The object comes first, and an enum is an int.
#define SHORE_HOOKS(HOOK)                                                                                            \
    HOOK(create_table,                                                                                               \
         "_ZN8casacore10PlainTable16PlainTableCommonERNS_13SetupNewTableEybRKNS_9TableLockEiRKNS_9TSMOptionE", void, \
         (PlainTable & self, SetupNewTable & setup, unsigned long long rows, bool initialize, const TableLock &lock, \
          int endian, const TSMOption &tsm),                                                                         \
         (self, setup, rows, initialize, lock, endian, tsm))                                                         \
    HOOK(open_table, "_ZN8casacore5Table4openERKNS_6StringES3_iRKNS_9TableLockERKNS_9TSMOptionE", void,              \
         (Table & self, const String &name, const String &type, int option, const TableLock &lock,                   \
          const TSMOption &tsm),                                                                                     \
         (self, name, type, option, lock, tsm))                                                                      \
    HOOK(close_table, "_ZN8casacore10PlainTable11closeObjectEv", void, (PlainTable & self), (self))                  \
    HOOK(copy_table, "_ZNK8casacore9BaseTable4copyERKNS_6StringEi", void,                                            \
         (const BaseTable &self, const String &name, int option), (self, name, option))                              \
    HOOK(put_file, "_ZN8casacore10PlainTable7putFileEb", bool, (PlainTable & self, bool always), (self, always))     \
    HOOK(flush, "_ZN8casacore10PlainTable5flushEbb", void, (PlainTable & self, bool fsync, bool recursive),          \
         (self, fsync, recursive))                                                                                   \
    HOOK(lock, "_ZN8casacore10PlainTable4lockENS_10FileLocker8LockTypeEj", bool,                                     \
         (PlainTable & self, int type, unsigned attempts), (self, type, attempts))                                   \
    HOOK(lock_by_itself, "_ZN8casacore9ColumnSet6doLockENS_10FileLocker8LockTypeEb", void,                           \
         (ColumnSet & self, int type, bool wait), (self, type, wait))                                                \
    HOOK(resync, "_ZN8casacore10PlainTable6resyncEv", void, (PlainTable & self), (self))                             \
    HOOK(init_managers, "_ZN8casacore9ColumnSet16initDataManagersEybRKNS_9TSMOptionERNS_5TableE", void,              \
         (ColumnSet & self, unsigned long long rows, bool big_endian, const TSMOption &tsm, Table &table),           \
         (self, rows, big_endian, tsm, table))                                                                       \
    HOOK(actual_desc, "_ZNK8casacore9ColumnSet15actualTableDescEv", TableDesc, (const ColumnSet &self), (self))      \
    HOOK(add_manager,                                                                                                \
         "_ZN8casacore9ColumnSet9addColumnERKNS_9TableDescERKNS_11DataManagerEbRKNS_9TSMOptionERNS_5TableE", void,   \
         (ColumnSet & self, const TableDesc &columns, const DataManager &manager, bool big_endian,                   \
          const TSMOption &tsm, Table &table),                                                                       \
         (self, columns, manager, big_endian, tsm, table))                                                           \
    HOOK(add_column, "_ZN8casacore9ColumnSet11doAddColumnERKNS_10ColumnDescEPNS_11DataManagerE", void,               \
         (ColumnSet & self, const ColumnDesc &column, DataManager *manager), (self, column, manager))                \
    HOOK(remove_columns, "_ZN8casacore10PlainTable12removeColumnERKNS_6VectorINS_6StringESaIS2_EEE", void,           \
         (PlainTable & self, const void *names), (self, names))                                                      \
    HOOK(rename_column, "_ZN8casacore10PlainTable12renameColumnERKNS_6StringES3_", void,                             \
         (PlainTable & self, const String &name, const String &former), (self, name, former))                        \
    SHORE_ACCESSOR_HOOKS(HOOK, access_tiled, ROTiledStManAccessor, "20")                                             \
    SHORE_ACCESSOR_HOOKS(HOOK, access_standard, ROStandardStManAccessor, "23")                                       \
    SHORE_ACCESSOR_HOOKS(HOOK, access_incremental, ROIncrementalStManAccessor, "26")

namespace dropin
{

using namespace casacore;

struct HookTable {
#define SHORE_HOOK_MEMBER(name, symbol, Result, parameters, arguments) Result(*name) parameters;
    SHORE_HOOKS(SHORE_HOOK_MEMBER)
#undef SHORE_HOOK_MEMBER
};

// NOLINTEND(bugprone-macro-parentheses)

} // namespace dropin

// In libcasa_shorestman.so, for the preload library of the same build alone. It gets casacore's own functions, and
// replaces them in the table.
extern "C" __attribute__((visibility("default"))) void shore_casacore_hook(dropin::HookTable *table);
