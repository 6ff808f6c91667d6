// What the preload library does in place of casacore's functions. Tables that are not in SHORE are passed through.
#pragma once

#include "../manager/session.hpp"
#include "../preload/hook_table.hpp"

namespace dropin
{

// casacore's own functions.
extern HookTable stock;

// Null unless the table's session is shared, and the call is the program's rather than the session's own.
Session *shared_session(const ColumnSet &set);

// A program that copies a table's managers and adds a column may name one manager both as a twin and by its stock type.
void reunite_namesakes(ColumnSet &set);

void hook_accessors(HookTable &table);
void hook_columns(HookTable &table);
void hook_creation(HookTable &table);
void hook_directories(HookTable &table);
void hook_locking(HookTable &table);

} // namespace dropin
