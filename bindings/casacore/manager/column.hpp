// One column of ShoreStMan: turns casacore's many forms of get and put into requests for runs of rows.
#pragma once

#include <casacore/tables/DataMan/StManColumnBase.h>

#include "../cells/cells.hpp"

namespace dropin
{

class Manager;
class Session;

class Column final : public casacore::StManColumnBase
{
  public:
    enum class Kind {
        scalar,
        direct_array,
        indirect_array
    };

    Column(Manager &manager, int type, Kind kind);

    // Drops whatever was not sent. `columns` is that part of the object's query.
    void bind(Session &session, Object &object, const Json &columns);

    // Makes the column in the object, if its shape is known.
    void create();

    // Drops what is known of other processes' cells.
    void forget();

    // Must follow any use of cells() that reads or changes them.
    void drop_view();

    bool is_bound() const
    {
        return bool(cells_);
    }
    Cells &cells()
    {
        return *cells_;
    }
    const std::string &name_in_object() const
    {
        return name_in_object_;
    }

    // Nothing for an array column without one, and no axes for scalars.
    std::optional<Shape> fixed_shape;

    std::string id;

    // What this process last set as the attributes of its column in the object.
    Json shown_attributes;

    // One past the last row put; see CarriedCells.
    Row put_end = 0;

    void setShape(casacore::rownr_t row, const Shape &shape) override;
    void setShapeTiled(casacore::rownr_t row, const Shape &shape, const Shape &tile_shape) override;
    casacore::Bool isShapeDefined(casacore::rownr_t row) override;
    casacore::uInt ndim(casacore::rownr_t row) override;
    Shape shape(casacore::rownr_t row) override;
    Shape tileShape(casacore::rownr_t row) override;
    casacore::Bool canChangeShape() const override;

    void getScalarColumnV(casacore::ArrayBase &to) override;
    void putScalarColumnV(const casacore::ArrayBase &from) override;
    void getScalarColumnCellsV(const casacore::RefRows &rows, casacore::ArrayBase &to) override;
    void putScalarColumnCellsV(const casacore::RefRows &rows, const casacore::ArrayBase &from) override;
    void getArrayV(casacore::rownr_t row, casacore::ArrayBase &to) override;
    void putArrayV(casacore::rownr_t row, const casacore::ArrayBase &from) override;
    void getArrayColumnV(casacore::ArrayBase &to) override;
    void putArrayColumnV(const casacore::ArrayBase &from) override;
    void getArrayColumnCellsV(const casacore::RefRows &rows, casacore::ArrayBase &to) override;
    void putArrayColumnCellsV(const casacore::RefRows &rows, const casacore::ArrayBase &from) override;
    void getSliceV(casacore::rownr_t row, const casacore::Slicer &slicer, casacore::ArrayBase &to) override;
    void putSliceV(casacore::rownr_t row, const casacore::Slicer &slicer, const casacore::ArrayBase &from) override;
    void getColumnSliceV(const casacore::Slicer &slicer, casacore::ArrayBase &to) override;
    void putColumnSliceV(const casacore::Slicer &slicer, const casacore::ArrayBase &from) override;
    void getColumnSliceCellsV(const casacore::RefRows &rows, const casacore::Slicer &slicer,
                              casacore::ArrayBase &to) override;
    void putColumnSliceCellsV(const casacore::RefRows &rows, const casacore::Slicer &slicer,
                              const casacore::ArrayBase &from) override;

  private:
#define SCALAR_ACCESS(Name, Type)                                               \
    void get##Name(casacore::rownr_t row, std::add_pointer_t<Type> to) override \
    {                                                                           \
        get_scalar(row, to);                                                    \
    }                                                                           \
    void put##Name(casacore::rownr_t row, const Type *from) override            \
    {                                                                           \
        put_scalar(row, from);                                                  \
    }
    SCALAR_ACCESS(Bool, casacore::Bool)
    SCALAR_ACCESS(uChar, casacore::uChar)
    SCALAR_ACCESS(Short, casacore::Short)
    SCALAR_ACCESS(uShort, casacore::uShort)
    SCALAR_ACCESS(Int, casacore::Int)
    SCALAR_ACCESS(uInt, casacore::uInt)
    SCALAR_ACCESS(Int64, casacore::Int64)
    SCALAR_ACCESS(float, float)
    SCALAR_ACCESS(double, double)
    SCALAR_ACCESS(Complex, casacore::Complex)
    SCALAR_ACCESS(DComplex, casacore::DComplex)
    SCALAR_ACCESS(String, casacore::String)
#undef SCALAR_ACCESS

    void setShapeColumn(const Shape &shape) override;

    const Shape *find_shape(Row row);
    bool get_from_view(Row row, void *to);
    void get_scalar(Row row, void *to);
    void put_scalar(Row row, const void *from);
    void get_run(const Request &request, char *to);
    void put_run(const Request &request, const char *from);
    void get_cell(Row row, const casacore::Slicer *slicer, casacore::ArrayBase &to);
    void put_cell(Row row, const casacore::Slicer *slicer, const casacore::ArrayBase &from);

    // Null rows are all that the array has, from the first.
    void get_rows(const casacore::RefRows *rows, const casacore::Slicer *slicer, casacore::ArrayBase &to);
    void put_rows(const casacore::RefRows *rows, const casacore::Slicer *slicer, const casacore::ArrayBase &from);

    Manager &manager_;
    Kind kind_;
    ElementType type_;
    const Shape no_axes_;
    Session *session_ = nullptr;
    std::string name_in_object_;
    std::unique_ptr<Cells> cells_;
    View view_;
    size_t viewed_elements_ = 0; // of a cell; 0 if there are no views
};

} // namespace dropin
