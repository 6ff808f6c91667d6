// What the processes that have one table directory open share: a few counters, and locks that end with their holder.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <string>

#include "client/table_directory/directory.h"

namespace dropin
{

// Who made the table. Times are seconds since the host was started.
struct Creation {
    uint64_t fingerprint;
    int64_t process;
    int64_t parent;
    double process_start;
    double time;
};

struct SharedState {
    std::atomic<uint64_t> flushes;
    std::atomic<uint64_t> rows; // valid while somebody holds GUARD_APPENDERS
    Creation creation;
};

class Guard
{
  public:
    // Holds GUARD_BRIEF for a scope. Scopes may nest.
    class Brief
    {
      public:
        explicit Brief(Guard &guard);
        Brief(const Brief &) = delete;
        Brief &operator=(const Brief &) = delete;
        ~Brief();

      private:
        Guard &guard_;
    };

    Guard() = default;
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;
    ~Guard();

    // Where the directory may not be written, the state is this process's own and every lock is granted.
    void open(const std::string &directory);

    void close();

    void share(enum guard_lock lock) const;
    bool try_exclusive(enum guard_lock lock, double seconds) const;
    void release(enum guard_lock lock) const;

    // Whether the directory may have been copied since the last call.
    bool may_have_been_copied(const std::string &directory);

    SharedState &state() const
    {
        return *state_;
    }

  private:
    int descriptor_ = -1;
    int watcher_ = -1;
    pid_t opener_ = 0;
    int briefs_ = 0;
    bool was_asked_ = false;
    SharedState own_state_ = {};
    SharedState *state_ = &own_state_;
};

} // namespace dropin
