// ShoreStMan, the storage manager. Each is the twin of a stock manager, whose name it has and whose habits it keeps.
#pragma once

#include <casacore/casa/Containers/Record.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/Table.h>

#include "client/table_directory/directory.h"
#include "column.hpp"

namespace dropin
{

constexpr const char *MANAGER_TYPE = "ShoreStMan";

// In a manager's SPEC, beside the stock manager's own settings.
constexpr const char *STOCK_TYPE = "StockType";

constexpr const char *STANDARD_TYPE = "StandardStMan";
constexpr const char *INCREMENTAL_TYPE = "IncrementalStMan";
constexpr const char *AIPSIO_TYPE = "StManAipsIO";
constexpr const char *MEMORY_TYPE = "MemoryStMan";
constexpr const char *TILED_CELL_TYPE = "TiledCellStMan";
constexpr const char *TILED_COLUMN_TYPE = "TiledColumnStMan";
constexpr const char *TILED_SHAPE_TYPE = "TiledShapeStMan";

class TiledStandIn;

class Manager final : public casacore::DataManager
{
  public:
    Manager(const casacore::String &name, const casacore::Record &spec);
    // For the columns that to_json() has given in another process.
    Manager(const casacore::String &name, const Json &described);
    ~Manager() override;

    static bool can_stand_for(const std::string &type);

    Json to_json() const;

    // The ids of columns that are about to be added, by encoded name.
    void expect_columns(const Json &ids);

    void drop_name()
    {
        name_.clear();
    }

    Session *session() const
    {
        return session_.get();
    }
    const std::vector<std::unique_ptr<Column>> &columns() const
    {
        return columns_;
    }
    const std::string &stock_type() const
    {
        return stock_type_;
    }
    bool is_tiled() const
    {
        return is_tiled_;
    }
    bool carries_cells() const;
    bool can_change_shapes() const;

    Shape default_tile_shape() const;
    void suggest_tile_shape(const Shape &shape);
    Shape tile_shape(Row row);

    // A manager of the stock type that holds no data, for the accessor of that type.
    casacore::DataManager &stand_in();

    casacore::DataManager *clone() const override;
    casacore::String dataManagerType() const override;
    casacore::String dataManagerName() const override;
    casacore::Record dataManagerSpec() const override;
    casacore::Record getProperties() const override;
    void setProperties(const casacore::Record &properties) override;
    casacore::Bool canAddRow() const override;
    casacore::Bool canRemoveRow() const override;
    casacore::Bool canAddColumn() const override;
    casacore::Bool canRemoveColumn() const override;
    void deleteManager() override;

  private:
    casacore::DataManagerColumn *makeScalarColumn(const casacore::String &name, int type,
                                                  const casacore::String &type_id) override;
    casacore::DataManagerColumn *makeDirArrColumn(const casacore::String &name, int type,
                                                  const casacore::String &type_id) override;
    casacore::DataManagerColumn *makeIndArrColumn(const casacore::String &name, int type,
                                                  const casacore::String &type_id) override;
    void addColumn(casacore::DataManagerColumn *column) override;
    void removeColumn(casacore::DataManagerColumn *column) override;
    void addRow64(casacore::rownr_t rows) override;
    void removeRow64(casacore::rownr_t row) override;
    void create64(casacore::rownr_t rows) override;
    casacore::rownr_t open64(casacore::rownr_t rows, casacore::AipsIO &stream) override;
    casacore::rownr_t resync64(casacore::rownr_t rows) override;
    void prepare() override;
    casacore::Bool flush(casacore::AipsIO &stream, casacore::Bool fsync) override;

    void take_spec(const casacore::Record &spec);
    void settle_columns();
    bool leads() const;
    TiledStandIn &tiles();

    casacore::String name_;
    std::string stock_type_;
    bool is_tiled_ = false;
    Json settings_;
    Json expected_ids_;
    int cache_size_ = 0;
    std::shared_ptr<Session> session_;
    std::vector<std::unique_ptr<Column>> columns_;
    std::unique_ptr<casacore::DataManager> stand_in_;
};

// Null for any other manager.
Manager *as_manager(void *manager);

std::vector<Manager *> managers_of(const casacore::ColumnSet &set);

// False for a virtual engine, and for columns in memory.
bool holds_cells(const casacore::DataManager &manager);

// Whether any cells are in files of the table's directory.
bool has_stock_managers(const casacore::ColumnSet &set);

// Null unless the table is in SHORE.
Session *session_of(const casacore::ColumnSet &set);

} // namespace dropin

// casacore calls this when it meets the type.
extern "C" __attribute__((visibility("default"))) void register_shorestman();
