// A table's directory with the pointer in it: the C++ side of directory.h.
#pragma once

#include "../cells/object.hpp"
#include "client/table_directory/directory.h"

namespace dropin
{

// While one exists, the tables that its thread creates go to its store, and the one in `directory` to `doid`.
struct Placement {
    Placement(shore_t *handle, std::string top_directory, std::string top_doid, Json call_options);
    Placement(const Placement &) = delete;
    Placement &operator=(const Placement &) = delete;
    ~Placement();

    Store store;
    std::string directory;
    std::string doid;
    Json options;
};

class Home
{
  public:
    Home() = default;

    static bool is_one(const std::string &directory);

    static Home create(const std::string &directory);

    // Makes the placement's directory from its object.
    static void attach(const Placement &placed);

    // A copy gets an object of its own. `report` gets the query of the object.
    static Home claim(const std::string &directory, Json &report);

    // Takes the directory for an ordinary one again. The object is left to `shore gc --tables`.
    void abandon() const;

    void advance();

    // False if the object's revision is another by now.
    bool describe(json_int_t revision, const Json &files, const Json &managers, const Json &options);

    // Those in the directory itself.
    void write_files(const Json &files) const;

    Object object() const;

    Store &store() const
    {
        return *store_;
    }
    const std::string &directory() const
    {
        return directory_;
    }
    const Json &pointer() const
    {
        return pointer_;
    }

  private:
    template <typename Call> shore_status with_table(Call call);

    std::string directory_;
    Store *store_ = nullptr;
    Json pointer_;
};

} // namespace dropin
