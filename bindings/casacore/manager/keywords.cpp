// Shows casacore's records as JSON.
#include "keywords.hpp"

#include <casacore/tables/Tables/TableKeyword.h>

#include "../cells/text.hpp"

namespace dropin
{
namespace
{

constexpr long long MOST_SHOWN_ELEMENTS = 1024;

Json element_to_json(bool value)
{
    return Json::share(json_boolean(value));
}

Json element_to_json(casacore::Int64 value)
{
    return Json::of(value);
}

Json element_to_json(double value)
{
    if (std::isfinite(value))
        return Json::take(json_real(value));
    if (std::isnan(value))
        return Json::of("NaN");
    return Json::of(value > 0 ? "Infinity" : "-Infinity");
}

Json element_to_json(const casacore::DComplex &value)
{
    Json pair = Json::array();

    pair.append(element_to_json(value.real()));
    pair.append(element_to_json(value.imag()));
    return pair;
}

// An attribute ends before a zero byte.
Json element_to_json(const casacore::String &value)
{
    return Json::of(encode_text(value.c_str()));
}

template <typename Element> Json array_to_json(const casacore::Array<Element> &array, bool is_scalar)
{
    Json list = Json::array();

    for (const Element &element : array)
        list.append(element_to_json(element));
    return is_scalar ? list.items().at(0) : list;
}

Json field_to_json(const casacore::RecordInterface &record, int field)
{
    const bool is_scalar = casacore::isScalar(record.type(field));

    if (record.shape(field).product() > MOST_SHOWN_ELEMENTS)
        return {};
    switch (casacore::asScalar(record.type(field))) {
    case casacore::TpBool:
        return array_to_json(record.asArrayBool(field), is_scalar);
    case casacore::TpUChar:
    case casacore::TpShort:
    case casacore::TpInt:
    case casacore::TpUInt:
    case casacore::TpInt64:
        return array_to_json(record.toArrayInt64(field), is_scalar);
    case casacore::TpFloat:
    case casacore::TpDouble:
        return array_to_json(record.toArrayDouble(field), is_scalar);
    case casacore::TpComplex:
    case casacore::TpDComplex:
        return array_to_json(record.toArrayDComplex(field), is_scalar);
    case casacore::TpString:
        return array_to_json(record.asArrayString(field), is_scalar);
    default:
        return {};
    }
}

} // namespace

Json keywords_to_json(const casacore::TableRecord &keywords, const std::string &directory)
{
    Json shown = Json::object();

    for (int field = 0; field < static_cast<int>(keywords.nfields()); field++) {
        const std::string key = element_to_json(keywords.name(field)).text();

        if (keywords.type(field) == casacore::TpRecord) {
            shown.set(key, keywords_to_json(keywords.subRecord(field), directory));
        } else if (keywords.type(field) == casacore::TpTable) {
            const auto *subtable =
                static_cast<const casacore::TableKeyword *>(keywords.get_pointer(field, casacore::TpTable));
            shown.set(key, element_to_json(subtable->tableName(directory)));
        } else if (const Json value = field_to_json(keywords, field)) {
            shown.set(key, value);
        }
    }
    return shown;
}

Json settings_to_json(const casacore::Record &settings)
{
    Json kept = Json::object();

    for (int field = 0; field < static_cast<int>(settings.nfields()); field++) {
        const casacore::DataType type = settings.type(field);
        const bool is_integer = type != casacore::TpRecord && (casacore::asScalar(type) == casacore::TpInt ||
                                                               casacore::asScalar(type) == casacore::TpUInt ||
                                                               casacore::asScalar(type) == casacore::TpInt64);
        if (is_integer || type == casacore::TpString)
            kept.set(encode_text(settings.name(field)), field_to_json(settings, field));
    }
    return kept;
}

casacore::Record settings_from_json(const Json &settings)
{
    casacore::Record record;

    for (const auto &[key, value] : settings.members()) {
        const casacore::String name = decode_text(key);
        std::vector<casacore::Int> numbers;

        for (const Json &item : value.items())
            numbers.push_back(static_cast<casacore::Int>(item.integer()));
        if (json_is_string(value.get()))
            record.define(name, casacore::String(decode_text(value.text())));
        else if (json_is_array(value.get()))
            record.define(name, casacore::Vector<casacore::Int>(numbers));
        else
            record.define(name, static_cast<casacore::Int>(value.integer()));
    }
    return record;
}

} // namespace dropin
