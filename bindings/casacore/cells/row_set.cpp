// A set of row numbers, kept as ranges.
#include "row_set.hpp"

namespace dropin
{

RowSet::Stretch RowSet::stretch(Row row) const
{
    const auto next = ends_.upper_bound(row);
    const Row next_first = next == ends_.end() ? UINT64_MAX : next->first;

    if (next == ends_.begin())
        return {0, next_first, false};
    const auto [first, end] = *std::prev(next);
    return row < end ? Stretch{first, end, true} : Stretch{end, next_first, false};
}

bool RowSet::overlaps(Row first, Row end) const
{
    return first < end && (contains(first) || last_.end < end);
}

Row RowSet::stretch_end(Row row) const
{
    contains(row);
    return last_.end;
}

std::optional<Row> RowSet::last_before(Row row) const
{
    if (row > 0 && contains(row - 1))
        return row - 1;
    if (row == 0 || last_.first == 0)
        return std::nullopt;
    return last_.first - 1;
}

void RowSet::insert(Row first, Row end)
{
    if (first >= end)
        return;
    last_ = {};
    if (!ends_.empty() && ends_.rbegin()->second == first) {
        ends_.rbegin()->second = end;
        return;
    }

    auto next = ends_.upper_bound(first);
    const bool extends = next != ends_.begin() && std::prev(next)->second >= first;
    Row &merged_end = extends ? std::prev(next)->second : ends_.emplace_hint(next, first, end)->second;

    merged_end = std::max(merged_end, end);
    for (; next != ends_.end() && next->first <= merged_end; next = ends_.erase(next))
        merged_end = std::max(merged_end, next->second);
}

void RowSet::erase(Row first, Row end)
{
    auto at = ends_.upper_bound(first);

    last_ = {};
    if (at != ends_.begin() && std::prev(at)->second > first)
        --at;
    while (at != ends_.end() && at->first < end) {
        const auto [range_first, range_end] = *at;

        if (range_first < first)
            (at++)->second = first;
        else
            at = ends_.erase(at);
        if (range_end > end)
            ends_.emplace_hint(at, end, range_end);
    }
}

void RowSet::clear()
{
    ends_.clear();
    last_ = {};
}

} // namespace dropin
