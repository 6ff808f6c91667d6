// A box of one large cell, in memory.
#include "slab.hpp"

namespace dropin
{
namespace
{

constexpr size_t LEAST_BYTES = 16 << 10;
constexpr size_t MOST_BYTES = 32 << 20;
constexpr size_t GROWTH = 4;
constexpr size_t MOST_CHANGES = 64;

// Widens the section to at most `elements`, along the fastest axes first, and forwards by whole sections.
Section widen(const Section &section, size_t elements)
{
    Section box = section;

    for (size_t axis = 0; axis < box.cell.size(); axis++) {
        const auto room = static_cast<ssize_t>(elements / (box.count() / box.length[axis]));

        if (room < box.cell[axis]) {
            box.length[axis] = std::min(room - room % box.length[axis], box.cell[axis] - box.start[axis]);
            break;
        }
        box.start[axis] = 0;
        box.length[axis] = box.cell[axis];
    }
    return box;
}

} // namespace

bool Slab::read(Row row, const Section &section, char *to)
{
    if (!takes(row, section))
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
    if (!takes(row, section))
        return false;

    if (!box_ || !box_->contains(section))
        move_to(section);
    if (!is_changed(section))
        note_change(section);
    section.within(*box_).insert(column_.type, elements_.data(), from);
    used_ += section.count();
    return true;
}

// A program that takes one section of each row gains nothing.
bool Slab::takes(Row row, const Section &section)
{
    if (row == row_)
        return section.is_dense() && GROWTH * section.count() * column_.type.size <= MOST_BYTES;

    send();
    row_ = row;
    box_.reset();
    used_ = 0;
    return false;
}

void Slab::move_to(const Section &section)
{
    const size_t size = column_.type.size;
    const size_t earned = GROWTH * (box_ && 2 * used_ >= box_->count() ? wanted_ : used_);

    send();
    box_.reset();
    wanted_ = std::clamp(earned, std::max(LEAST_BYTES / size, section.count()), MOST_BYTES / size);
    used_ = 0;
    is_loaded_ = false;

    const Section box = widen(section, wanted_);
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
