// Writes a table anew on other storage.
#include "convert.hpp"

#include <casacore/casa/IO/AipsIO.h>
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableRecord.h>

#include <filesystem>
#include <vector>

#include "../manager/session.hpp"
#include "../manager/twins.hpp"
#include "copy_column.hpp"

namespace dropin
{
namespace
{

namespace files = std::filesystem;
using casacore::Record;
using casacore::String;
using casacore::Table;

const casacore::PlainTable *as_plain(const Table &table)
{
    return dynamic_cast<const casacore::PlainTable *>(table.baseTablePtr());
}

// The type and SPEC that the manager has in the new table.
void choose_manager(Record &info, const casacore::DataManager &manager, const casacore::TableDesc &desc,
                    Storage storage)
{
    Record spec = info.subRecord("SPEC");

    if (storage == Storage::stock && spec.isDefined(STOCK_TYPE)) {
        info.define("TYPE", spec.asString(STOCK_TYPE));
        spec.removeField(STOCK_TYPE);
    } else if (storage != Storage::stock && manager.dataManagerType() != MANAGER_TYPE) {
        if (has_twin(manager, desc))
            spec.define(STOCK_TYPE, manager.dataManagerType());
        else
            spec = Record();
        info.define("TYPE", MANAGER_TYPE);
    }
    info.defineRecord("SPEC", spec);
}

// casacore's own renameTables does not look into records.
void move_subtables(casacore::TableRecord &keywords, const String &to, const String &from)
{
    keywords.renameTables(to, from);
    for (int field = 0; field < static_cast<int>(keywords.nfields()); field++) {
        if (keywords.type(field) == casacore::TpRecord)
            move_subtables(keywords.rwSubRecord(field), to, from);
    }
}

Table create_like(const Table &source, const String &directory, Storage storage)
{
    casacore::TableDesc desc(source.actualTableDesc(), casacore::TableDesc::Scratch);
    Record managers = source.dataManagerInfo();

    for (int i = 0; i < static_cast<int>(managers.nfields()); i++) {
        Record &info = managers.rwSubRecord(i);
        const casacore::Vector<String> columns = info.asArrayString("COLUMNS");
        const casacore::DataManager &manager = *source.findDataManager(columns[0], true);

        if (holds_cells(manager))
            choose_manager(info, manager, desc, storage);
        for (const String &name : columns) {
            casacore::ColumnDesc &column = desc.rwColumnDesc(name);
            const casacore::ColumnDesc &declared = source.tableDesc()[name];

            column.dataManagerType() =
                declared.dataManagerType() == MANAGER_TYPE ? info.asString("TYPE") : declared.dataManagerType();
            column.dataManagerGroup() = declared.dataManagerGroup();
            move_subtables(column.rwKeywordSet(), directory, source.tableName());
        }
    }
    move_subtables(desc.rwKeywordSet(), directory, source.tableName());

    casacore::SetupNewTable setup(directory, desc, Table::New);
    setup.bindCreate(managers);
    Table table(setup);
    table.tableInfo() = source.tableInfo();
    table.tableInfo().writeIt_p = true;
    return table;
}

// Without opening it, since the root of a reference table may be elsewhere, or gone.
bool is_plain_table(const files::path &directory)
{
    if (!files::exists(directory / TABLE_DAT))
        return false;
    casacore::AipsIO stream((directory / TABLE_DAT).string());
    return read_table_kind(stream) == PLAIN_TABLE;
}

size_t convert_entries(const files::path &from, const files::path &to, Storage storage, bool is_table);

size_t convert_directory(const files::path &from, const files::path &to, Storage storage)
{
    if (is_plain_table(from)) {
        const Table subtable(from.string(), casacore::TableLock::AutoNoReadLocking);
        if (storage != Storage::shore_if_twinned || is_convertible(*as_plain(subtable)))
            return convert(subtable, to, storage);
    }
    files::create_directory(to);
    return convert_entries(from, to, storage, false);
}

// Links are followed, so that the new table is whole wherever it goes.
size_t convert_entries(const files::path &from, const files::path &to, Storage storage, bool is_table)
{
    size_t columns = 0;

    for (const files::directory_entry &entry : files::directory_iterator(from)) {
        const files::path name = entry.path().filename();

        if (entry.is_directory()) {
            columns += convert_directory(entry, to / name, storage);
        } else if (entry.is_regular_file() && !(is_table && name.string().rfind("table.", 0) == 0)) {
            files::copy_file(entry, to / name);
            files::permissions(to / name, files::perms::owner_write, files::perm_options::add);
        }
    }
    return columns;
}

// The description takes note of what the subdirectories hold, so it is saved again once they are there.
size_t fill(const Table &source, Table &table, Storage storage)
{
    table.addRow(source.nrow());
    for (const String &name : table.tableDesc().columnNames()) {
        if (holds_cells(*table.findDataManager(name, true)))
            copy_column(source, table, name);
    }

    const size_t columns = convert_entries(source.tableName().c_str(), table.tableName().c_str(), storage, true);
    if (Session *session = session_of(*as_plain(table)->colSetPtr_p))
        session->save_description(true);
    table.flush(false, false);
    return columns;
}

// A stock table that cannot be written aborts the process when it is closed, so it never is.
void keep_open(const Table &table)
{
    static auto *const tables = new std::vector<Table>;

    tables->push_back(table);
}

} // namespace

bool is_convertible(const casacore::PlainTable &table)
{
    const casacore::Block<void *> &managers = table.colSetPtr_p->blockDataMan_p;

    return has_stock_managers(*table.colSetPtr_p) && std::all_of(managers.begin(), managers.end(), [&](void *any) {
               const auto &manager = *static_cast<const casacore::DataManager *>(any);
               return !holds_cells(manager) || has_twin(manager, *table.tdescPtr_p);
           });
}

size_t convert(const Table &source, const std::string &directory, Storage storage)
{
    Table table = create_like(source, directory, storage);

    try {
        return table.tableDesc().ncolumn() + fill(source, table, storage);
    } catch (...) {
        if (storage == Storage::stock)
            keep_open(table);
        else
            table.markForDelete();
        throw;
    }
}

} // namespace dropin
