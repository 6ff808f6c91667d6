// Makes the object's columns follow the description.
#include "alignment.hpp"

#include "../cells/cells.hpp"

namespace dropin
{
namespace
{

constexpr size_t ID_DIGITS = 16;

std::string id_of(const Json &column)
{
    return column["attributes"][COLUMN_ID].text();
}

std::string parking_name(const std::string &id)
{
    return HELPER_MARK + id + ".renamed";
}

// Maps each column that is not as it should be to its right name, or to "" if it is garbage.
std::map<std::string, std::string> misfits(const Json &columns, const Json &ids)
{
    std::map<std::string, std::string> names;
    std::map<std::string, std::string> found;

    for (const auto &[name, id] : ids.members())
        names[id.text()] = name;

    for (const auto &[name, column] : columns.members()) {
        const std::string id = id_of(column);
        const bool is_helper = id.empty() && name[0] == HELPER_MARK && name.size() > ID_DIGITS &&
                               name.find_first_not_of("0123456789abcdef", 1) > ID_DIGITS;

        if (is_helper && names.count(name.substr(1, ID_DIGITS)) == 0)
            found[name] = "";
        else if (!id.empty() && ids[name].text() != id)
            found[name] = names.count(id) > 0 ? names.at(id) : "";
    }
    return found;
}

} // namespace

bool is_aligned(const Json &columns, const Json &ids)
{
    return misfits(columns, ids).empty();
}

// Columns may have swapped names, so all leave theirs before any gets its new one.
void align(Object &object, const Json &columns, const Json &ids)
{
    const std::map<std::string, std::string> wrong = misfits(columns, ids);

    for (const auto &[name, right_name] : wrong) {
        const std::string parked = parking_name(id_of(columns[name]));
        if (right_name.empty())
            object.remove_column(name);
        else if (name != parked)
            object.move_column(name, parked);
    }
    for (const auto &[name, right_name] : wrong) {
        if (!right_name.empty())
            object.move_column(parking_name(id_of(columns[name])), right_name);
    }
}

std::string stored_name(const Json &columns, const std::string &name, const std::string &id)
{
    if (id_of(columns[name]) == id)
        return name;
    for (const auto &[other_name, column] : columns.members()) {
        if (id_of(column) == id)
            return other_name;
    }
    return id_of(columns[name]).empty() ? name : parking_name(id);
}

} // namespace dropin
