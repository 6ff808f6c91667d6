// What the processes that have one table directory open share.
#include "guard.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "../cells/failure.hpp"

namespace dropin
{
namespace
{

constexpr double LOCK_SECONDS = 60;

static_assert(sizeof(SharedState) <= GUARD_SIZE);

} // namespace

Guard::Brief::Brief(Guard &guard) : guard_(guard)
{
    if (guard.briefs_ == 0 && guard.descriptor_ >= 0)
        check(guard_lock(guard.descriptor_, GUARD_BRIEF, F_WRLCK, LOCK_SECONDS));
    guard.briefs_++;
}

Guard::Brief::~Brief()
{
    if (--guard_.briefs_ == 0)
        guard_.release(GUARD_BRIEF);
}

Guard::~Guard()
{
    close();
}

void Guard::open(const std::string &directory)
{
    close();

    const shore_status status = guard_open(directory.c_str(), &descriptor_);
    if (status == SHORE_DENIED)
        return;
    check(status);
    opener_ = getpid();

    void *mapped = mmap(nullptr, GUARD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    if (mapped == MAP_FAILED)
        check(fail_errno(errno, "cannot map %s/" TABLE_GUARD, directory.c_str()));
    state_ = static_cast<SharedState *>(mapped);
}

// A forked child shares the locks. Closing alone would leave them to it, and its unlocking would take them away.
void Guard::close()
{
    if (opener_ == getpid()) {
        for (const auto lock : {GUARD_WRITERS, GUARD_CREATORS, GUARD_CHANGERS, GUARD_APPENDERS})
            release(lock);
    }
    if (state_ != &own_state_)
        munmap(std::exchange(state_, &own_state_), GUARD_SIZE);
    for (int *descriptor : {&descriptor_, &watcher_}) {
        if (*descriptor >= 0)
            ::close(std::exchange(*descriptor, -1));
    }
}

void Guard::share(enum guard_lock lock) const
{
    if (descriptor_ >= 0)
        check(guard_lock(descriptor_, lock, F_RDLCK, LOCK_SECONDS));
}

bool Guard::try_exclusive(enum guard_lock lock, double seconds) const
{
    const shore_status status = descriptor_ >= 0 ? guard_lock(descriptor_, lock, F_WRLCK, seconds) : SHORE_OK;

    if (status != SHORE_TIMEOUT)
        check(status);
    return status == SHORE_OK;
}

void Guard::release(enum guard_lock lock) const
{
    if (descriptor_ >= 0)
        guard_lock(descriptor_, lock, F_UNLCK, 0);
}

// Ending a watch takes the kernel milliseconds, so only a table that is asked about again gets one. Without a watch,
// for which a user may also have no room, the answer is always yes.
bool Guard::may_have_been_copied(const std::string &directory)
{
    if (watcher_ >= 0) {
        char events[4096];
        bool any = false;

        while (read(watcher_, events, sizeof events) > 0)
            any = true;
        return any;
    }

    if (std::exchange(was_asked_, true))
        watcher_ = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watcher_ >= 0 && inotify_add_watch(watcher_, (directory + "/" TABLE_GUARD).c_str(), IN_CLOSE_NOWRITE) < 0)
        ::close(std::exchange(watcher_, -1));
    return true;
}

} // namespace dropin
