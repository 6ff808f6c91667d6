// A table without its cells, as the store keeps it: casacore's two small files, and the managers.
#pragma once

#include <casacore/tables/Tables/PlainTable.h>
#include <casacore/tables/Tables/TableDesc.h>

#include "../cells/json.hpp"

namespace dropin
{

struct Description {
    // In the query of an object.
    static Description reported(const Json &report);

    // Of the table as it is in memory. It calls each manager's flush().
    static Description of(casacore::PlainTable &table, json_int_t revision);

    // Leaves out what lies in subdirectories.
    bool has_files_of(const Description &other) const;
    bool has_info_of(const casacore::PlainTable &table) const;

    // Subtables are named as they are for `table`.
    std::unique_ptr<casacore::TableDesc> columns_and_keywords(const casacore::PlainTable &table) const;

    // Replaces the table's info.
    void load_info(casacore::PlainTable &table) const;

    // By encoded name.
    Json column_ids() const;

    json_int_t revision = 0;
    Json files;
    Json managers;
};

constexpr const char *PLAIN_TABLE = "PlainTable";

// Reads the start of a table.dat.
std::string read_table_kind(casacore::AipsIO &stream);

std::string serialize_desc(const casacore::TableDesc &desc, const std::string &directory);

} // namespace dropin
