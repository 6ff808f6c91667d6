// A table without its cells, as the store keeps it.
#include "description.hpp"

#include <casacore/casa/IO/AipsIO.h>
#include <casacore/casa/IO/MemoryIO.h>
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/TableAttr.h>

#include <climits>
#include <sstream>

#include "../cells/failure.hpp"
#include "manager.hpp"

namespace dropin
{
namespace
{

constexpr const char *INFO_FILE = "table.info";
constexpr std::string_view TYPE_LABEL = "Type = ";
constexpr std::string_view SUBTYPE_LABEL = "SubType = ";

// The versions of table.dat differ in the width of the number of rows.
constexpr casacore::uInt NARROW_VERSION = 2;
constexpr casacore::uInt WIDE_VERSION = 3;

Json encode_file(const std::string &bytes)
{
    return Json::take(table_encode(bytes.data(), bytes.size()));
}

std::string decode_file(const Json &files, const char *name)
{
    size_t size = 0;

    const std::unique_ptr<void, decltype(&free)> bytes(table_decode(files[name].get(), &size), free);
    if (!bytes)
        throw Failure(SHORE_DAMAGED, std::string("the description of the table has no ") + name);
    return {static_cast<const char *>(bytes.get()), size};
}

template <typename Write> std::string serialize(Write write)
{
    casacore::MemoryIO memory;
    casacore::AipsIO stream(&memory);

    write(stream);
    return {reinterpret_cast<const char *>(memory.getBuffer()), static_cast<size_t>(memory.length())};
}

void write_table(casacore::PlainTable &table, casacore::AipsIO &stream)
{
    const casacore::TableAttr attributes(table.tableName());
    const casacore::rownr_t rows = table.colSetPtr_p->nrow();

    stream.putstart("Table", rows > INT_MAX ? WIDE_VERSION : NARROW_VERSION);
    if (rows > INT_MAX)
        stream << rows;
    else
        stream << casacore::uInt(rows);
    stream << casacore::uInt(!table.bigEndian_p) << PLAIN_TABLE;
    table.tdescPtr_p->putFile(stream, attributes);
    table.colSetPtr_p->putFile(true, stream, attributes, false);
    stream.putend();
}

Json encode_info(const casacore::PlainTable &table)
{
    const casacore::TableInfo &info = table.info_p;
    std::ostringstream text;

    text << TYPE_LABEL << info.type() << '\n' << SUBTYPE_LABEL << info.subType() << "\n\n" << info.readme();
    return encode_file(text.str());
}

} // namespace

std::string read_table_kind(casacore::AipsIO &stream)
{
    casacore::rownr_t wide_rows = 0;
    casacore::uInt number = 0;
    casacore::String kind;

    if (stream.getstart("Table") == WIDE_VERSION)
        stream >> wide_rows;
    else
        stream >> number;
    stream >> number >> kind;
    return std::move(kind);
}

Description Description::reported(const Json &report)
{
    const Json attributes = report["attributes"];
    const Json description = attributes[TABLE_DESCRIPTION];

    return {attributes[TABLE_REVISION].integer(), description["files"], description["managers"]};
}

Description Description::of(casacore::PlainTable &table, json_int_t revision)
{
    Description description = {revision, Json::object(), Json::array()};

    description.files.set(TABLE_DAT, encode_file(serialize([&](casacore::AipsIO &out) { write_table(table, out); })));
    description.files.set(INFO_FILE, encode_info(table));
    for (const Manager *manager : managers_of(*table.colSetPtr_p))
        description.managers.append(manager->to_json());
    return description;
}

bool Description::has_files_of(const Description &other) const
{
    return files[TABLE_DAT] == other.files[TABLE_DAT] && files[INFO_FILE] == other.files[INFO_FILE];
}

bool Description::has_info_of(const casacore::PlainTable &table) const
{
    return files[INFO_FILE] == encode_info(table);
}

std::unique_ptr<casacore::TableDesc> Description::columns_and_keywords(const casacore::PlainTable &table) const
{
    const std::string bytes = decode_file(files, TABLE_DAT);
    casacore::MemoryIO memory(bytes.data(), bytes.size());
    casacore::AipsIO stream(&memory);

    read_table_kind(stream);
    auto desc = std::make_unique<casacore::TableDesc>("", casacore::TableDesc::Scratch);
    desc->getFile(stream, casacore::TableAttr(table.tableName(), table.isWritable(), table.lockOptions()));
    return desc;
}

void Description::load_info(casacore::PlainTable &table) const
{
    std::istringstream text(decode_file(files, INFO_FILE));
    std::string type;
    std::string subtype;
    std::string blank;

    std::getline(text.ignore(TYPE_LABEL.size()), type);
    std::getline(text.ignore(SUBTYPE_LABEL.size()), subtype);
    std::getline(text, blank);
    table.info_p.setType(type);
    table.info_p.setSubType(subtype);
    table.info_p.readme_p = std::string(std::istreambuf_iterator<char>(text), {});
}

Json Description::column_ids() const
{
    Json ids = Json::object();

    for (const Json &manager : managers.items())
        ids = ids.with(manager["columns"]);
    return ids;
}

std::string serialize_desc(const casacore::TableDesc &desc, const std::string &directory)
{
    return serialize([&](casacore::AipsIO &out) { desc.putFile(out, casacore::TableAttr(directory)); });
}

} // namespace dropin
