// A box of one large cell, in memory, for a program that goes through an image by tiles, lines or pixels.
#pragma once

#include "transfer.hpp"

namespace dropin
{

// Each put of a section is an extent, and each get looks at all extents of its cell. So small sections are read ahead
// and written together, in a box that grows for as long as most of it is used. Only elements that were put are written.
class Slab
{
  public:
    explicit Slab(Transfer &column) : column_(column)
    {
    }

    // These return false if the section is better read or written by itself.
    bool read(Row row, const Section &section, char *to);
    bool write(Row row, const Section &section, const char *from);

    bool lies_in(Row row, Row rows) const
    {
        return row_ - row < rows;
    }

    // Hands all changes to libshore. What cannot be sent is kept.
    void send();
    void forget();

  private:
    bool follow(Row row, const Section &section);
    Section widen(const Section &section) const;
    void move_to(const Section &section);
    bool is_changed(const Section &section) const;
    void note_change(const Section &section);

    Transfer &column_;
    Row row_ = UINT64_MAX;
    Shape last_start_;
    Shape steps_; // along each axis, from one section to the next
    std::optional<Section> box_;
    Elements elements_;
    size_t capacity_ = 0; // of elements_
    size_t wanted_ = 0;   // elements that the box may have; the edge of the cell can leave it fewer
    size_t used_ = 0;     // elements read or written since the box last moved
    bool is_loaded_ = false;
    std::vector<Section> changes_; // no two overlap
};

} // namespace dropin
