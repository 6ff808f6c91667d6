// One column of the object, with the buffers that make a program which goes row by row fast.
#include "series.hpp"

namespace dropin
{
namespace
{

constexpr size_t SMALL_CELL_BYTES = 2 << 10;
constexpr size_t BLOCK_BYTES = 32 << 10;
constexpr size_t RUN_BYTES = 64 << 10;
constexpr size_t BLOCKS = 64;

// The length of a string is not known before it is read.
constexpr size_t TEXT_BLOCK_ELEMENTS = 128;
constexpr size_t TEXT_BLOCKS = 4;

// Up to this size it is cheaper to read a cell whole, with read-ahead, than to ask for a section of it.
constexpr size_t WHOLE_READ_BYTES = 64 << 10;

unsigned shift_for(const Transfer &column)
{
    const size_t rows =
        column.type.is_text ? TEXT_BLOCK_ELEMENTS / column.cell_elements : BLOCK_BYTES / column.cell_size;
    unsigned shift = 0;

    while (rows >> (shift + 1))
        shift++;
    return shift;
}

} // namespace

Series::Series(Object &object, const std::string &name, const ElementType &type, const Shape &shape, bool exists)
    : object_(object), transfer_(object, name, type, shape), block_shift_(shift_for(transfer_)), slab_(transfer_),
      written_is_known_(!exists)
{
    transfer_.exists = exists;
    if (transfer_.cell_size <= SMALL_CELL_BYTES)
        blocks_.resize(type.is_text ? TEXT_BLOCKS : BLOCKS);
}

void Series::create(const Json &attributes)
{
    transfer_.create(attributes);
}

bool Series::is_small(Row rows) const
{
    return !blocks_.empty() && rows * transfer_.cell_size <= SMALL_CELL_BYTES;
}

bool Series::suits_slab(Row rows, const Section *section) const
{
    return section && rows == 1 && transfer_.cell_size > WHOLE_READ_BYTES;
}

char *Series::at(Block &block, Row row) const
{
    return block.cells.data() + (row - block.first) * transfer_.cell_size;
}

void Series::reserve(Block &block, Row rows) const
{
    if (block.capacity >= rows)
        return;

    Elements larger(transfer_.type, rows * transfer_.cell_elements);
    if (block.rows > 0)
        transfer_.type.copy(larger.data(), block.cells.data(), block.rows * transfer_.cell_elements);
    block.cells = std::move(larger);
    block.capacity = rows;
}

Series::Block &Series::block_of(Row row)
{
    Block &block = blocks_[(row >> block_shift_) & (blocks_.size() - 1)];
    if (block.holds(row))
        return block;

    const Row first = row >> block_shift_ << block_shift_;
    const Row rows = std::min(Row(1) << block_shift_, std::max(object_.table_rows, row + 1) - first);
    block.rows = 0;
    reserve(block, rows);
    transfer_.get(first, rows, nullptr, block.cells.data());
    block.first = first;
    block.rows = rows;
    has_blocks_ = true;
    copy_overlap(block, run_.first, run_.rows, nullptr, run_.cells.data());
    return block;
}

View Series::view(Row row)
{
    if (blocks_.empty())
        return {};

    Block &block = run_.holds(row) ? run_ : block_of(row);
    return {block.first, block.rows, block.cells.data(), transfer_.cell_size};
}

void Series::read(Row row, Row rows, const Section *section, char *to)
{
    if (section && (transfer_.type.is_text || (rows == 1 && transfer_.cell_size <= WHOLE_READ_BYTES))) {
        read_sections_of_cells(row, rows, *section, to);
    } else if (!section && is_small(rows)) {
        for (Row i = 0; i < rows; i++)
            transfer_.type.copy(to + i * transfer_.cell_size, view(row + i).at(row + i), transfer_.cell_elements);
    } else if (!suits_slab(rows, section) || !slab_.read(row, *section, to)) {
        send_overlap(row, rows);
        transfer_.get(row, rows, section, to);
    }
}

void Series::read_sections_of_cells(Row row, Row rows, const Section &section, char *to)
{
    Elements whole(transfer_.type, transfer_.cell_elements);

    for (Row i = 0; i < rows; i++) {
        read(row + i, 1, nullptr, whole.data());
        section.extract(transfer_.type, to + i * section.count() * transfer_.type.size, whole.data());
    }
}

// A section is put as such, so that processes can write different sections of one cell.
void Series::write(Row row, Row rows, const Section *section, const char *from)
{
    if (section && transfer_.type.is_text) {
        write_sections_of_text(row, rows, *section, from);
        return;
    }

    if (run_.holds(row) && run_.holds(row + rows - 1)) {
        copy_overlap(run_, row, rows, section, from);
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
    if (has_blocks_)
        update_blocks(row, rows, section, from);
}

void Series::write_sections_of_text(Row row, Row rows, const Section &section, const char *from)
{
    Elements whole(transfer_.type, transfer_.cell_elements);

    for (Row i = 0; i < rows; i++) {
        read(row + i, 1, nullptr, whole.data());
        section.insert(transfer_.type, whole.data(), from + i * section.count() * transfer_.type.size);
        write(row + i, 1, nullptr, whole.data());
    }
}

inline void Series::append_to_run(Row row, const char *from)
{
    if (!run_.holds(row)) {
        if (row != run_.first + run_.rows || run_.rows == run_.capacity)
            make_room(row);
        run_.rows++;
    }
    transfer_.type.copy(at(run_, row), from, transfer_.cell_elements);
}

void Series::make_room(Row row)
{
    const Row most = transfer_.type.is_text ? Row(1) << block_shift_ : RUN_BYTES / transfer_.cell_size;

    if (row != run_.first + run_.rows || run_.rows >= most) {
        send();
        run_.first = row;
    }
    if (run_.rows == run_.capacity)
        reserve(run_, std::min(2 * run_.capacity + 1, most));
}

void Series::copy_overlap(Block &block, Row row, Row rows, const Section *section, const char *from) const
{
    const Row first = std::max(row, block.first);
    const Row end = std::min(row + rows, block.first + block.rows);
    const ElementType &type = transfer_.type;

    if (first < end && !section)
        type.copy(at(block, first), from + (first - row) * transfer_.cell_size,
                  (end - first) * transfer_.cell_elements);
    for (Row i = first; section && i < end; i++)
        section->insert(type, at(block, i), from + (i - row) * section->count() * type.size);
}

void Series::update_blocks(Row row, Row rows, const Section *section, const char *from)
{
    const Row first = row >> block_shift_;
    const Row count = std::min<Row>(((row + rows - 1) >> block_shift_) - first + 1, blocks_.size());

    for (Row number = first; number < first + count; number++)
        copy_overlap(blocks_[number & (blocks_.size() - 1)], row, rows, section, from);
}

void Series::write_gaps(Row row, Row rows, const char *from)
{
    send();
    transfer_.put_gaps(row, rows, from);
    written_.insert(row, row + rows);
    slab_.forget();
    for (Block &block : blocks_)
        block.rows = 0;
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
    for (Block &block : blocks_)
        block.rows = 0;
    has_blocks_ = false;
    slab_.forget();
    written_is_known_ = false;
}

const RowSet &Series::written(Row row)
{
    note_run();
    is_written(row);
    return written_;
}

void Series::note_run()
{
    if (run_.rows > noted_rows_)
        written_.insert(run_.first, run_.first + run_.rows);
    noted_rows_ = run_.rows;
}

void Series::find_written()
{
    transfer_.find_written(written_);
    written_is_known_ = true;
}

} // namespace dropin
