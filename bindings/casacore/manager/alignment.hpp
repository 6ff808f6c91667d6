// Makes the object's columns follow the description.
//
// The description is saved first, in one transaction, and names columns by id. So after a crash a renamed column is
// still found, and a removed one is known for garbage.
#pragma once

#include "../cells/object.hpp"

namespace dropin
{

// `columns` is that part of the object's query, and `ids` maps the description's names to ids.

bool is_aligned(const Json &columns, const Json &ids);

// No other process may be writing.
void align(Object &object, const Json &columns, const Json &ids);

// The name that the column with this id has in the object, or will get.
std::string stored_name(const Json &columns, const std::string &name, const std::string &id);

} // namespace dropin
