// Brings other processes' changes to a description into the open table.
#include "merge.hpp"

#include <casacore/casa/IO/AipsIO.h>
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "../cells/failure.hpp"
#include "../cells/text.hpp"
#include "manager.hpp"

namespace dropin
{
namespace
{

using casacore::TableDesc;
using casacore::TableRecord;

// casacore cannot compare fields, but it can write them. Empty if there is no such field.
std::string field_bytes(const TableRecord &record, const casacore::String &name)
{
    TableDesc holder;

    if (!record.isDefined(name))
        return {};
    holder.rwKeywordSet().mergeField(record, name);
    return serialize_desc(holder, "/");
}

bool is_record(const TableRecord &record, const casacore::String &name)
{
    return record.isDefined(name) && record.dataType(name) == casacore::TpRecord;
}

void merge_keywords(TableRecord &ours, const TableRecord &base, const TableRecord &theirs)
{
    for (int field = 0; field < static_cast<int>(base.nfields()); field++) {
        const casacore::String name = base.name(field);
        if (!theirs.isDefined(name) && field_bytes(ours, name) == field_bytes(base, name))
            ours.removeField(name);
    }

    for (int field = 0; field < static_cast<int>(theirs.nfields()); field++) {
        const casacore::String name = theirs.name(field);
        const std::string before = field_bytes(base, name);

        if (field_bytes(theirs, name) == before)
            continue;
        if (is_record(ours, name) && is_record(theirs, name))
            merge_keywords(ours.rwSubRecord(name), is_record(base, name) ? base.subRecord(name) : TableRecord(),
                           theirs.subRecord(name));
        else if (field_bytes(ours, name) == before)
            ours.mergeField(theirs, name, casacore::RecordInterface::OverwriteDuplicates);
    }
}

[[noreturn]] void refuse_merge(const casacore::PlainTable &table, const char *deed, const std::string &column)
{
    throw Failure(SHORE_CHANGED, std::string("another process has ") + deed + " the column " + column +
                                     " of the table " + std::string(table.tableName()) + "; open it again");
}

void check_columns(const casacore::PlainTable &table, const TableDesc &base, const TableDesc &theirs,
                   const Json &base_ids, const Json &their_ids)
{
    for (const casacore::String &name : base.columnNames()) {
        if (!theirs.isColumn(name) || base_ids[encode_text(name)] != their_ids[encode_text(name)])
            refuse_merge(table, "removed or renamed", name);
    }
    for (const casacore::String &name : theirs.columnNames()) {
        if (!base.isColumn(name) && (table.tdescPtr_p->isColumn(name) || !their_ids[encode_text(name)]))
            refuse_merge(table, "added", name);
    }
}

// A manager is the same as one here if they share a column.
Manager *find_manager(const casacore::PlainTable &table, const Json &described)
{
    for (Manager *manager : managers_of(*table.colSetPtr_p)) {
        for (const auto &column : manager->columns()) {
            if (described["columns"][encode_text(column->columnName())].text() == column->id)
                return manager;
        }
    }
    return nullptr;
}

void add_columns(casacore::PlainTable &table, const Json &described, const TableDesc &columns)
{
    casacore::ColumnSet &set = *table.colSetPtr_p;
    casacore::Table handle(&table, false);

    if (Manager *manager = find_manager(table, described)) {
        manager->expect_columns(described["columns"]);
        for (casacore::uInt i = 0; i < columns.ncolumn(); i++)
            set.doAddColumn(columns[i], manager);
        return;
    }

    const Manager added(set.uniqueDataManagerName(decode_text(described["name"].text())), described);
    set.addColumn(columns, added, table.bigEndian_p, table.tsmOption_p, handle);
}

} // namespace

void merge_description(casacore::PlainTable &table, const Description &base, const Description &theirs,
                       std::set<std::string> &added)
{
    const std::unique_ptr<TableDesc> base_desc = base.columns_and_keywords(table);
    const std::unique_ptr<TableDesc> their_desc = theirs.columns_and_keywords(table);
    TableDesc &ours = *table.tdescPtr_p;

    check_columns(table, *base_desc, *their_desc, base.column_ids(), theirs.column_ids());
    for (const Json &described : theirs.managers.items()) {
        TableDesc columns;

        for (const auto &[key, id] : described["columns"].members()) {
            if (const std::string name = decode_text(key); !base_desc->isColumn(name))
                added.insert(columns.addColumn(their_desc->columnDesc(name)).name());
        }
        if (columns.ncolumn() > 0)
            add_columns(table, described, columns);
    }

    merge_keywords(ours.rwKeywordSet(), base_desc->keywordSet(), their_desc->keywordSet());
    merge_keywords(*ours.privKey_p, *base_desc->privKey_p, *their_desc->privKey_p);
    for (const casacore::String &name : base_desc->columnNames()) {
        if (ours.isColumn(name))
            merge_keywords(ours.rwColumnDesc(name).rwKeywordSet(), base_desc->columnDesc(name).keywordSet(),
                           their_desc->columnDesc(name).keywordSet());
    }
    if (base.has_info_of(table))
        theirs.load_info(table);
}

} // namespace dropin
