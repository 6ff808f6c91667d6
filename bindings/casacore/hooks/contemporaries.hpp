// Tells processes that create one table together from one that replaces the table of an earlier process.
#pragma once

#include "../manager/guard.hpp"

namespace dropin
{

// A creation by this process, now.
Creation own_creation(uint64_t fingerprint);

// Whether the creator has run beside this process: it made the table a moment ago, after this one had started, was
// itself started at about the same time or earlier, and is neither this one's parent nor its child.
bool is_contemporary(const Creation &theirs, const Creation &ours);

} // namespace dropin
