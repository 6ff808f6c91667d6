// One column of the object, with the buffers that make a program which goes row by row fast.
#pragma once

#include "blocks.hpp"
#include "slab.hpp"

namespace dropin
{

// Cells in memory, which stay as they are until the next call that reads or changes their column.
struct View {
    bool holds(Row row) const
    {
        return row - first < rows;
    }
    const char *at(Row row) const
    {
        return data + (row - first) * stride;
    }

    Row first = 0;
    Row rows = 0;
    const char *data = nullptr;
    size_t stride = 0; // 0 if all rows have the same cell
};

// Small cells are read in blocks, and written in runs. Larger ones are left to libshore's read-ahead and batches, and
// sections of the largest go through a slab. What was written is read back at once; what others write is seen after
// forget().
class Series
{
  public:
    Series(Object &object, const std::string &name, const ElementType &type, const Shape &shape, bool exists);
    Series(const Series &) = delete;
    Series &operator=(const Series &) = delete;

    void create(const Json &attributes);

    // A null section is the whole cell.
    void read(Row row, Row rows, const Section *section, char *to);
    void write(Row row, Row rows, const Section *section, const char *from);

    // Writes the rows that nobody has written.
    void write_gaps(Row row, Row rows, const char *from);

    // It holds `row` if cells are small, and else nothing.
    View view(Row row);

    // Whether this process has written the row, or any had before the last forget().
    bool is_written(Row row)
    {
        if (run_.holds(row) || written_.contains(row))
            return true;
        if (!surveyed_.contains(row))
            survey_around(row);
        return written_.contains(row);
    }

    // All written rows, unless `row` is one: then perhaps only that.
    const RowSet &written(Row row);

    // Hands all changes to libshore.
    void send();
    void forget();

    const Transfer &column() const
    {
        return transfer_;
    }

  private:
    bool is_small(Row rows) const;
    bool suits_slab(Row rows, const Section *section) const;
    void append_to_run(Row row, const char *from);
    void make_room(Row row);
    void note_run();
    void send_overlap(Row row, Row rows);
    void survey_around(Row row);
    void survey(Row first, Row end);

    Transfer transfer_;
    BlockCache blocks_;
    CellBlock run_;
    Slab slab_;
    RowSet written_;
    Row noted_rows_ = 0; // of the run, that are in written_ too
    RowSet surveyed_;    // the rows for which written_ has what others wrote
    Row survey_rows_;    // the width of the next survey
};

} // namespace dropin
