// One column of the object, with the buffers that make a program which goes row by row fast.
#include "series.hpp"

namespace dropin
{
namespace
{

constexpr size_t SMALL_CELL_BYTES = 2 << 10;
constexpr size_t RUN_BYTES = 64 << 10;

// Up to this size it is cheaper to read a cell whole, with read-ahead, than to ask for a section of it.
constexpr size_t WHOLE_READ_BYTES = 64 << 10;

// A program that takes a lock for each row should not pay for all the others each time.
constexpr Row FIRST_SURVEY_ROWS = 64;
constexpr Row SURVEY_GROWTH = 16;
constexpr Row ROW_LIMIT = Row(1) << 62;

} // namespace

Series::Series(Object &object, const std::string &name, const ElementType &type, const Shape &shape, bool exists)
    : transfer_(object, name, type, shape), blocks_(object, transfer_), slab_(transfer_),
      survey_rows_(FIRST_SURVEY_ROWS)
{
    transfer_.exists = exists;
    if (!exists)
        surveyed_.insert(0, ROW_LIMIT);
}

void Series::create(const Json &attributes)
{
    transfer_.create(attributes);
}

bool Series::is_small(Row rows) const
{
    return rows * transfer_.cell_size <= SMALL_CELL_BYTES;
}

bool Series::suits_slab(Row rows, const Section *section) const
{
    return section && rows == 1 && !transfer_.type.is_text && transfer_.cell_size > WHOLE_READ_BYTES;
}

View Series::view(Row row)
{
    if (!is_small(1))
        return {};

    CellBlock &block = run_.holds(row) ? run_ : blocks_.of(row, run_);
    return {block.first, block.rows, block.cells.data(), transfer_.cell_size};
}

void Series::read(Row row, Row rows, const Section *section, char *to)
{
    if (section && rows == 1 && transfer_.cell_size <= WHOLE_READ_BYTES) {
        Elements whole(transfer_.type, transfer_.cell_elements);
        read(row, 1, nullptr, whole.data());
        section->extract(transfer_.type, to, whole.data());
    } else if (!section && is_small(rows)) {
        for (Row i = 0; i < rows; i++)
            transfer_.type.copy(to + i * transfer_.cell_size, view(row + i).at(row + i), transfer_.cell_elements);
    } else if (!suits_slab(rows, section) || !slab_.read(row, *section, to)) {
        send_overlap(row, rows);
        transfer_.get(row, rows, section, to);
    }
}

// A section is put as such, so that processes can write different sections of one cell.
void Series::write(Row row, Row rows, const Section *section, const char *from)
{
    if (run_.holds(row) && run_.holds(row + rows - 1)) {
        run_.update(transfer_, row, rows, section, from);
    } else if (!section && is_small(rows)) {
        for (Row i = 0; i < rows; i++)
            append_to_run(row + i, from + i * transfer_.cell_size);
    } else if (suits_slab(rows, section) && slab_.write(row, *section, from)) {
        written_.insert(row, row + 1);
    } else {
        send_overlap(row, rows);
        if (slab_.lies_in(row, rows))
            slab_.forget();
        transfer_.put(row, rows, section, from);
        written_.insert(row, row + rows);
    }
    blocks_.update(row, rows, section, from);
}

inline void Series::append_to_run(Row row, const char *from)
{
    if (!run_.holds(row)) {
        if (row != run_.first + run_.rows || run_.rows == run_.capacity)
            make_room(row);
        run_.rows++;
    }
    transfer_.type.copy(run_.at(transfer_, row), from, transfer_.cell_elements);
}

void Series::make_room(Row row)
{
    const Row most = transfer_.type.is_text ? blocks_.block_rows() : RUN_BYTES / transfer_.cell_size;

    if (row != run_.first + run_.rows || run_.rows >= most) {
        send();
        run_.first = row;
    }
    if (run_.rows == run_.capacity)
        run_.reserve(transfer_, std::min(2 * run_.capacity + 1, most));
}

void Series::write_gaps(Row row, Row rows, const char *from)
{
    send();
    transfer_.put_gaps(row, rows, from);
    written_.insert(row, row + rows);
    slab_.forget();
    blocks_.clear();
}

void Series::send_overlap(Row row, Row rows)
{
    if ((row < run_.first + run_.rows && run_.first < row + rows) || slab_.lies_in(row, rows))
        send();
}

// A run that cannot be sent is kept, so that the next flush fails too, or mends it.
void Series::send()
{
    slab_.send();
    note_run();
    if (run_.rows > 0)
        transfer_.put(run_.first, run_.rows, nullptr, run_.cells.data());
    run_.rows = noted_rows_ = 0;
}

void Series::forget()
{
    blocks_.clear();
    slab_.forget();
    surveyed_.clear();
    survey_rows_ = FIRST_SURVEY_ROWS;
}

const RowSet &Series::written(Row row)
{
    note_run();
    if (!written_.contains(row) && !(surveyed_.contains(0) && surveyed_.stretch_end(0) == ROW_LIMIT))
        survey(0, ROW_LIMIT);
    return written_;
}

void Series::note_run()
{
    if (run_.rows > noted_rows_)
        written_.insert(run_.first, run_.first + run_.rows);
    noted_rows_ = run_.rows;
}

void Series::survey_around(Row row)
{
    const Row first = row - row % survey_rows_;

    survey(first, first + survey_rows_);
    survey_rows_ = std::min(survey_rows_, ROW_LIMIT / SURVEY_GROWTH) * SURVEY_GROWTH;
}

void Series::survey(Row first, Row end)
{
    transfer_.find_written(first, end - first, written_);
    surveyed_.insert(first, end);
}

} // namespace dropin
