// A box of one large cell, in memory.
#include "slab.hpp"

#include <numeric>

namespace dropin
{
namespace
{

constexpr size_t LEAST_BYTES = 16 << 10;
constexpr size_t MOST_SLAB_BYTES = 32 << 20;
constexpr size_t GROWTH = 4;
constexpr size_t MOST_CHANGES = 64;

} // namespace

bool Slab::read(Row row, const Section &section, char *to)
{
    if (!follow(row, section))
        return false;

    if (!box_ || !box_->contains(section) || !(is_loaded_ || is_changed(section))) {
        move_to(section);
        column_.get(row_, 1, &*box_, elements_.data());
        is_loaded_ = true;
    }
    section.within(*box_).extract(column_.type, to, elements_.data());
    used_ += section.count();
    return true;
}

bool Slab::write(Row row, const Section &section, const char *from)
{
    if (!follow(row, section))
        return false;

    if (!box_ || !box_->contains(section))
        move_to(section);
    if (!is_changed(section))
        note_change(section);
    section.within(*box_).insert(column_.type, elements_.data(), from);
    used_ += section.count();
    return true;
}

// Learns how the program moves, and returns whether the section goes through the box. The first in a row does not,
// since a program that takes one of each row would gain nothing.
bool Slab::follow(Row row, const Section &section)
{
    const bool is_first = row != row_;

    if (is_first) {
        send();
        row_ = row;
        box_.reset();
        used_ = 0;
        steps_ = Shape(section.cell.size(), 0);
    }
    for (size_t axis = 0; !is_first && axis < steps_.size(); axis++)
        steps_[axis] += section.start[axis] != last_start_[axis];
    last_start_ = section.start;
    return !is_first && section.is_dense() && GROWTH * section.count() * column_.type.size <= MOST_SLAB_BYTES;
}

// It widens first along the axes of the program's inner loops, and forwards by whole sections.
Section Slab::widen(const Section &section) const
{
    std::vector<size_t> axes(steps_.size());
    Section box = section;

    std::iota(axes.begin(), axes.end(), 0);
    std::stable_sort(axes.begin(), axes.end(), [&](size_t one, size_t other) { return steps_[one] > steps_[other]; });
    for (const size_t axis : axes) {
        const auto room = static_cast<ssize_t>(wanted_ / (box.count() / box.length[axis]));

        if (room < box.cell[axis]) {
            box.length[axis] = std::min(room - room % box.length[axis], box.cell[axis] - box.start[axis]);
            break;
        }
        box.start[axis] = 0;
        box.length[axis] = box.cell[axis];
    }
    return box;
}

// A box of which half was used is followed by a larger one, and any other by one in proportion to its use.
void Slab::move_to(const Section &section)
{
    const size_t size = column_.type.size;
    const size_t earned = GROWTH * (box_ && 2 * used_ >= box_->count() ? wanted_ : used_);

    send();
    box_.reset();
    wanted_ = std::clamp(earned, std::max(LEAST_BYTES / size, section.count()), MOST_SLAB_BYTES / size);
    used_ = 0;
    is_loaded_ = false;

    const Section box = widen(section);
    if (capacity_ < box.count()) {
        elements_ = Elements(column_.type, box.count());
        capacity_ = box.count();
    }
    box_ = box;
}

bool Slab::is_changed(const Section &section) const
{
    return std::any_of(changes_.begin(), changes_.end(), [&](const Section &one) { return one.contains(section); });
}

// Changes are sent one by one, so a section must lie within one, or an interrupt could tear it.
void Slab::note_change(const Section &section)
{
    const auto overlaps = [&](const Section &one) { return one.overlaps(section); };

    if (changes_.size() == MOST_CHANGES || std::any_of(changes_.begin(), changes_.end(), overlaps))
        send();
    changes_.push_back(section);
    while (changes_.size() > 1 && changes_[changes_.size() - 2].extend_by(changes_.back()))
        changes_.pop_back();
}

void Slab::send()
{
    for (; !changes_.empty(); changes_.erase(changes_.begin())) {
        const Section &change = changes_.front();

        if (change.contains(*box_)) {
            column_.put(row_, 1, &change, elements_.data());
            continue;
        }
        Elements part(column_.type, change.count());
        change.within(*box_).extract(column_.type, part.data(), elements_.data());
        column_.put(row_, 1, &change, part.data());
    }
}

void Slab::forget()
{
    is_loaded_ = false;
}

} // namespace dropin
