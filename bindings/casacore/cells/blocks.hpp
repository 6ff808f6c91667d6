// Small cells of one column in memory, many rows at a time.
#pragma once

#include "transfer.hpp"

namespace dropin
{

// Whole cells of rows that follow each other.
struct CellBlock {
    bool holds(Row row) const
    {
        return row - first < rows;
    }
    char *at(const Transfer &column, Row row)
    {
        return cells.data() + (row - first) * column.cell_size;
    }
    void reserve(const Transfer &column, Row count);

    // Takes what it holds of a put.
    void update(const Transfer &column, Row row, Row count, const Section *section, const char *from);

    Row first = 0;
    Row rows = 0;
    Row capacity = 0;
    Elements cells;
};

// Blocks that were read. There are few for a program that goes through the rows once, and more for one that comes back.
class BlockCache
{
  public:
    BlockCache(const Object &object, Transfer &column);

    // `unsent` has cells that the object does not have yet.
    CellBlock &of(Row row, CellBlock &unsent)
    {
        CellBlock &block = place_of(row >> shift_);

        return block.holds(row) ? block : fetch(row, unsent);
    }
    void update(Row row, Row rows, const Section *section, const char *from)
    {
        if (!fetched_.empty())
            update_blocks(row, rows, section, from);
    }
    void clear();

    Row block_rows() const
    {
        return Row(1) << shift_;
    }

  private:
    CellBlock &place_of(Row number)
    {
        return places_[number & (places_.size() - 1)];
    }
    CellBlock &fetch(Row row, CellBlock &unsent);
    size_t bytes_of(CellBlock &block) const;
    void grow();
    void update_blocks(Row row, Row rows, const Section *section, const char *from);

    const Object &object_;
    Transfer &column_;
    unsigned shift_;
    std::vector<CellBlock> places_; // a power of two; each block has one, by its number
    RowSet fetched_;                // the numbers of blocks
    size_t repeated_fetches_ = 0;
    size_t repeated_bytes_ = 0;
};

} // namespace dropin
