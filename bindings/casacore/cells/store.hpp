// A handle of libshore, which all tables of the process in one store share.
#pragma once

#include <shore.h>

#include <mutex>
#include <string>

#include "json.hpp"

namespace dropin
{

// Threads may share it.
class Store
{
  public:
    // The handle stays the caller's.
    Store(shore_t *open_handle, std::string absolute_url);

    // These are never closed, since programs close tables until their last static object is gone.
    static Store &named_by(const Json &pointer);

    // The one at $SHORE_URL, else that of the first table which was opened, else the user's default store.
    static Store &for_new_tables();

    // Counts the flushes that have reported a loss.
    unsigned losses();

    // Commits the buffered puts of all tables. It throws a Loss if any were lost since losses() was `known_losses`.
    void flush(unsigned known_losses, bool durable);

    // For a caller that has a failure to report already. Other tables still learn of theirs.
    void drop_losses();

    bool is_remote() const;

    shore_t *const handle;
    const std::string url;

  private:
    void collect_losses(const char *options);

    std::mutex mutex_;
    unsigned losses_ = 0;
    shore_status last_status_ = SHORE_OK;
    std::string last_loss_;
};

} // namespace dropin
