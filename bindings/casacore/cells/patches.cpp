// Sections that were put to cells which can only be stored whole.
#include "patches.hpp"

namespace dropin
{
namespace
{

constexpr size_t MOST_PATCH_BYTES = 8 << 20;

// Each get of a cell applies all of its patches.
constexpr size_t MOST_IN_A_CELL = 256;

} // namespace

size_t Patches::bytes_of(const Section &section) const
{
    return sizeof(Patch) + section.count() * type_.size;
}

bool Patches::add(Row row, const Section &section, const char *from)
{
    Elements elements(type_, section.count());
    type_.copy(elements.data(), from, section.count());

    std::vector<Patch> &patches = by_row_[row];
    patches.push_back({section, std::move(elements)});
    bytes_ += bytes_of(section);
    return bytes_ >= MOST_PATCH_BYTES || patches.size() >= MOST_IN_A_CELL;
}

void Patches::apply(Row row, const Shape &cell, char *whole)
{
    const auto found = by_row_.find(row);
    if (found == by_row_.end())
        return;

    for (Patch &patch : found->second) {
        if (same_shape(patch.section.cell, cell))
            patch.section.insert(type_, whole, patch.elements.data());
    }
}

void Patches::drop(Row row)
{
    if (const auto dropped = by_row_.extract(row)) {
        for (const Patch &patch : dropped.mapped())
            bytes_ -= bytes_of(patch.section);
    }
}

std::optional<Row> Patches::first_row() const
{
    return by_row_.empty() ? std::nullopt : std::optional(by_row_.begin()->first);
}

} // namespace dropin
