// Small cells of one column in memory, many rows at a time.
#include "blocks.hpp"

namespace dropin
{
namespace
{

constexpr size_t BLOCK_BYTES = 32 << 10;
constexpr size_t LEAST_BLOCKS = 16;
constexpr size_t MOST_CACHE_BYTES = 64 << 20;

// The length of a string is not known before it is read.
constexpr size_t TEXT_BLOCK_ELEMENTS = 128;
constexpr size_t LEAST_TEXT_BLOCKS = 4;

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

void CellBlock::reserve(const Transfer &column, Row count)
{
    if (capacity >= count)
        return;

    Elements larger(column.type, count * column.cell_elements);
    if (rows > 0)
        column.type.copy(larger.data(), cells.data(), rows * column.cell_elements);
    cells = std::move(larger);
    capacity = count;
}

void CellBlock::update(const Transfer &column, Row row, Row count, const Section *section, const char *from)
{
    const Row begin = std::max(row, first);
    const Row end = std::min(row + count, first + rows);
    const ElementType &type = column.type;

    if (begin < end && !section)
        type.copy(at(column, begin), from + (begin - row) * column.cell_size, (end - begin) * column.cell_elements);
    for (Row i = begin; section && i < end; i++)
        section->insert(type, at(column, i), from + (i - row) * section->count() * type.size);
}

BlockCache::BlockCache(const Object &object, Transfer &column)
    : object_(object), column_(column), shift_(shift_for(column)),
      places_(column.type.is_text ? LEAST_TEXT_BLOCKS : LEAST_BLOCKS)
{
}

CellBlock &BlockCache::fetch(Row row, CellBlock &unsent)
{
    if (repeated_fetches_ == places_.size())
        grow();

    const Row number = row >> shift_;
    const Row first = number << shift_;
    const Row rows = std::min(block_rows(), std::max(object_.table_rows, row + 1) - first);
    CellBlock &block = place_of(number);
    const bool was_evicted = block.first != first && fetched_.contains(number);

    block.rows = 0;
    block.reserve(column_, rows);
    column_.get(first, rows, nullptr, block.cells.data());
    block.first = first;
    block.rows = rows;
    block.update(column_, unsent.first, unsent.rows, nullptr, unsent.cells.data());

    fetched_.insert(number, number + 1);
    if (was_evicted) {
        repeated_fetches_++;
        repeated_bytes_ += bytes_of(block);
    }
    return block;
}

size_t BlockCache::bytes_of(CellBlock &block) const
{
    const auto *texts = reinterpret_cast<const casacore::String *>(block.cells.data());
    size_t bytes = block.rows * column_.cell_size;

    for (size_t i = 0; column_.type.is_text && i < block.rows * column_.cell_elements; i++)
        bytes += texts[i].size();
    return bytes;
}

// As many blocks were read again as there are places, so their bytes are about those of the cache.
void BlockCache::grow()
{
    repeated_fetches_ = 0;
    if (2 * std::exchange(repeated_bytes_, 0) > MOST_CACHE_BYTES)
        return;

    for (CellBlock &block : std::exchange(places_, std::vector<CellBlock>(2 * places_.size()))) {
        if (block.rows > 0)
            place_of(block.first >> shift_) = std::move(block);
    }
}

void BlockCache::update_blocks(Row row, Row rows, const Section *section, const char *from)
{
    const Row first = row >> shift_;
    const Row count = std::min<Row>(((row + rows - 1) >> shift_) - first + 1, places_.size());

    for (Row number = first; number < first + count; number++)
        place_of(number).update(column_, row, rows, section, from);
}

void BlockCache::clear()
{
    for (const auto &[first, end] : fetched_.ranges()) {
        for (Row number = first; number < std::min(end, first + places_.size()); number++)
            place_of(number).rows = 0;
    }
    fetched_.clear();
}

} // namespace dropin
