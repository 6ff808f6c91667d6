/* Does to casacore tables and images what Python cannot, and prints what it sees, to be compared with stock. */
#include <casacore/casa/Arrays/ArrayMath.h>
#include <casacore/casa/IO/ArrayIO.h>
#include <casacore/coordinates/Coordinates/CoordinateUtil.h>
#include <casacore/images/Images/PagedImage.h>
#include <casacore/lattices/Lattices/LatticeIterator.h>
#include <casacore/lattices/Lattices/PagedArray.h>
#include <casacore/tables/DataMan/IncrStManAccessor.h>
#include <casacore/tables/DataMan/IncrementalStMan.h>
#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/DataMan/StandardStManAccessor.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/DataMan/TiledStManAccessor.h>
#include <casacore/tables/Tables.h>

#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>

using namespace casacore;

namespace
{

constexpr ssize_t width = 20;
constexpr ssize_t height = 12;
constexpr ssize_t planes = 8;

template <typename Element> Array<Element> counting(const IPosition &shape, Element first = 0)
{
    Array<Element> array(shape);
    indgen(array, first);
    return array;
}

void attempt(const char *what, const std::function<void()> &action)
{
    try {
        action();
        std::cout << what << ": done\n";
    } catch (const AipsError &) {
        std::cout << what << ": refused\n";
    }
}

void print_cells(const Table &table, const char *name)
{
    ArrayColumn<Int> column(table, name);

    for (rownr_t row = 0; row < table.nrow(); row++) {
        std::cout << name << row << " defined " << column.isDefined(row) << " content " << column.hasContent(row);
        if (column.isDefined(row))
            std::cout << " ndim " << column.ndim(row) << " shape " << column.shape(row) << ' ' << column.get(row);
        std::cout << '\n';
    }
}

void empty_cells()
{
    {
        TableDesc description;
        description.addColumn(ArrayColumnDesc<Int>("CELLS"));
        SetupNewTable setup("t", description, Table::New);
        Table table(setup, 6);

        ArrayColumn<Int> column(table, "CELLS");
        column.put(1, Array<Int>());
        column.put(2, Array<Int>(IPosition{0}));
        column.put(3, Array<Int>(IPosition{3, 0}));
        column.put(4, counting<Int>({2, 2}));
        column.setShape(5, {3});
        column.putSlice(5, Slicer(IPosition{0}, IPosition{3}), counting<Int>({3}));
        print_cells(table, "CELLS");
    }
    print_cells(Table("t"), "CELLS");
}

Table create_mixed()
{
    TableDesc description;
    description.addColumn(ScalarColumnDesc<Int>("STANDARD"));
    description.addColumn(ScalarColumnDesc<Int>("INCREMENTAL"));
    description.addColumn(ArrayColumnDesc<Int>("TILED", 2));
    description.addColumn(ArrayColumnDesc<Int>("SIBLING", 2));
    description.defineHypercolumn("Tiled", 3, Vector<String>({"TILED", "SIBLING"}));

    SetupNewTable setup("t", description, Table::New);
    setup.bindAll(TiledShapeStMan("Tiled", IPosition{2, 4, 8}));
    setup.bindColumn("STANDARD", StandardStMan("Standard"));
    setup.bindColumn("INCREMENTAL", IncrementalStMan("Incremental"));
    Table table(setup, 4);

    for (rownr_t row = 0; row < table.nrow(); row++)
        ArrayColumn<Int>(table, "TILED").put(row, counting<Int>({4, row < 3 ? 8 : 16}));
    return table;
}

void use_accessors(const Table &table)
{
    ROTiledStManAccessor tiled(table, "Tiled");
    tiled.setMaximumCacheSize(16);
    tiled.setCacheSize(0, IPosition{4, 8, 1}, IPosition{0, 1, 2});
    tiled.setCacheSize(0, 4);
    tiled.clearCaches();
    std::cout << tiled.maximumCacheSize() << ' ' << tiled.tileShape(0) << ' ' << tiled.hypercubeShape(0) << ' '
              << tiled.hypercubeShape(3) << ' ' << tiled.bucketSize(0) << ' ' << tiled.nhypercubes() << '\n';
    std::cout << ROTiledStManAccessor(table, "SIBLING", true).tileShape(3) << '\n';
    std::cout << ArrayColumn<Int>(table, "TILED").tileShape(0) << '\n';

    ROStandardStManAccessor standard(table, "Standard");
    standard.setCacheSize(7);
    std::cout << standard.getCacheSize() << '\n';
    standard.clearCache();

    ROIncrementalStManAccessor incremental(table, "INCREMENTAL", true);
    incremental.setCacheSize(5);
    std::cout << incremental.cacheSize() << '\n';
    incremental.clearCache();
    std::ostringstream layout;
    std::streambuf *const output = std::cout.rdbuf(layout.rdbuf()); // some of it goes there in any case
    incremental.showBucketLayout(layout);
    std::cout.rdbuf(output);
    casacore::uInt place = 0;
    casacore::rownr_t row = 0;
    std::cout << incremental.checkBucketLayout(place, row, place, place, place, place, row, row) << '\n';

    attempt("tiled accessor of a standard manager", [&] { ROTiledStManAccessor(table, "Standard").clearCaches(); });
    attempt("standard accessor of a tiled manager", [&] { ROStandardStManAccessor(table, "Tiled").clearCache(); });
}

void accessors()
{
    use_accessors(create_mixed());
    use_accessors(Table("t"));
}

/* Stock casacore checks few of these, and may crash. */
void rows_out_of_range()
{
    Table table = create_mixed();
    ArrayColumn<Int> arrays(table, "TILED");
    Slicer corner(IPosition{0, 0}, IPosition{1, 1});

    for (rownr_t row : {table.nrow(), rownr_t{1} << 40}) {
        for (const char *name : {"STANDARD", "INCREMENTAL"}) {
            ScalarColumn<Int> scalars(table, name);
            attempt("get", [&] { scalars.get(row); });
            attempt("put", [&] { scalars.put(row, 1); });
            attempt("get cells", [&] { scalars.getColumnCells(RefRows(row - 1, row)); });
            attempt("put cells", [&] { scalars.putColumnCells(RefRows(row - 1, row), Vector<Int>(2, 1)); });
        }
        attempt("shape", [&] { arrays.shape(row); });
        attempt("set shape", [&] { arrays.setShape(row, {4, 8}); });
        attempt("get array", [&] { arrays.get(row); });
        attempt("put array", [&] { arrays.put(row, counting<Int>({4, 8})); });
        attempt("get slice", [&] { arrays.getSlice(row, corner); });
        attempt("put slice", [&] { arrays.putSlice(row, corner, counting<Int>({1, 1})); });
    }
}

void paint(Lattice<Float> &cube)
{
    cube.set(-1);
    cube.putSlice(counting<Float>({5, 4, 3}), {2, 1, 4}, {3, 2, 1});
    for (ssize_t i = 0; i < height; i++)
        cube.putAt(static_cast<Float>(i) / 4, {i, i, i % planes});

    LatticeIterator<Float> spectra(cube, IPosition{1, 1, planes});
    for (Float offset = 0; !spectra.atEnd(); ++spectra)
        spectra.rwCursor() += offset++;
}

void print_cube(const Lattice<Float> &cube)
{
    std::cout << cube.shape() << ' ' << cube.niceCursorShape() << ' ' << cube.getAt({5, 5, 5}) << '\n';
    std::cout << cube.getSlice({1, 0, 2}, {4, 3, 3}, {5, 4, 2});
    for (RO_LatticeIterator<Float> tiles(cube); !tiles.atEnd(); ++tiles)
        std::cout << tiles.position() << ' ' << tiles.cursor();
}

TiledShape cube_shape()
{
    return {IPosition{width, height, planes}, IPosition{8, 4, 4}};
}

void paged_array()
{
    {
        PagedArray<Float> cube(cube_shape(), "t");
        paint(cube);
        cube.tempClose();
        print_cube(cube);
    }
    print_cube(PagedArray<Float>("t"));
}

void paged_image()
{
    {
        PagedImage<Float> image(cube_shape(), CoordinateUtil::defaultCoords3D(), "t");
        image.setUnits("Jy");
        paint(image);
        image.makeMask("mask", true, true, true, true);
        image.pixelMask().putAt(false, {1, 2, 3});
    }
    PagedImage<Float> image("t");
    print_cube(image);
    std::cout << image.units().getName() << ' ' << image.getMaskSlice({0, 2, 3}, {3, 1, 1});
}

void create_cube()
{
    PagedImage<Float> image(cube_shape(), CoordinateUtil::defaultCoords3D(), "t");
}

/* The planes come on standard input. Each is answered once it is put, and the image stays open until the input ends. */
void put_planes()
{
    PagedImage<Float> image("t");

    for (ssize_t plane = 0; std::cin >> plane;) {
        image.putSlice(counting<Float>({width, height, 1}, static_cast<Float>(1000 * plane)), {0, 0, plane});
        std::cout << plane << std::endl;
    }
}

} // namespace

int main(int argc, char **argv)
try {
    const std::map<std::string, void (*)()> scenarios = {
        {"empty-cells", empty_cells},
        {"accessors", accessors},
        {"rows-out-of-range", rows_out_of_range},
        {"paged-array", paged_array},
        {"paged-image", paged_image},
        {"create-cube", create_cube},
        {"put-planes", put_planes},
        {"print-cube", [] { print_cube(PagedImage<Float>("t")); }},
    };

    scenarios.at(argc == 2 ? argv[1] : "")();
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
