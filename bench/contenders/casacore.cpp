/* casacore at its fastest: the best stock storage manager for each size of cell, and no locking. */
#include "contender.h"

#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/Tables.h>

#include <string>

using namespace casacore;

struct contender {
    Table table;
    IPosition cell_shape; /* empty for scalars */
    ArrayColumn<Complex> matrices;
    ScalarColumn<Int64> scalars;
};

const bool contender_syncs = false;

namespace
{

constexpr ssize_t tile_elements = (256 << 10) / sizeof(Complex);
constexpr int bucket_size = 32 << 10;

Table create_table(const std::string &path, const IPosition &cell_shape, uint64_t rows)
{
    TableDesc description;
    if (cell_shape.empty())
        description.addColumn(ScalarColumnDesc<Int64>("DATA"));
    else
        description.addColumn(ArrayColumnDesc<Complex>("DATA", cell_shape, ColumnDesc::FixedShape));

    /* Tiles gather small matrices into larger writes. StandardStMan writes a large one straight to its file. */
    SetupNewTable setup(path, description, Table::New);
    if (cell_shape.empty() || cell_shape.product() > tile_elements)
        setup.bindAll(StandardStMan(bucket_size));
    else
        setup.bindAll(TiledColumnStMan("tiles", {cell_shape[0], cell_shape[1], tile_elements / cell_shape.product()}));
    return {setup, TableLock(TableLock::NoLocking), rows, false, Table::LocalEndian, TSMOption(TSMOption::Cache)};
}

/* Mapping the tiles reads them three times as fast as the cache does, though it would write them far more slowly. */
Table open_table(const std::string &path)
{
    return {path, TableLock(TableLock::NoLocking), Table::Old, TSMOption(TSMOption::MMap)};
}

} // namespace

contender *contender_open(const table *table, bool writing)
{
    auto *result = new contender;
    std::string path = std::string(table->directory) + "/table";

    /* casacore lists the fastest axis first. */
    if (table->ndim > 0)
        result->cell_shape = IPosition(2, static_cast<ssize_t>(table->shape[1]), static_cast<ssize_t>(table->shape[0]));
    result->table = writing ? create_table(path, result->cell_shape, table->rows) : open_table(path);

    if (table->ndim > 0)
        result->matrices.attach(result->table, "DATA");
    else
        result->scalars.attach(result->table, "DATA");
    return result;
}

void contender_put(contender *contender, uint64_t row, const void *cell)
{
    if (contender->cell_shape.empty()) {
        contender->scalars.put(row, *static_cast<const Int64 *>(cell));
    } else {
        auto *elements = static_cast<Complex *>(const_cast<void *>(cell));
        contender->matrices.put(row, Array<Complex>(contender->cell_shape, elements, SHARE));
    }
}

void contender_get(contender *contender, uint64_t row, void *cell)
{
    if (contender->cell_shape.empty()) {
        contender->scalars.get(row, *static_cast<Int64 *>(cell));
    } else {
        Array<Complex> matrix(contender->cell_shape, static_cast<Complex *>(cell), SHARE);
        contender->matrices.get(row, matrix);
    }
}

void contender_flush(contender *contender)
{
    contender->table.flush();
}

void contender_close(contender *contender)
{
    delete contender;
}
