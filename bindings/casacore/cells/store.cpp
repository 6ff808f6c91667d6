// A handle of libshore, which all tables of the process in one store share.
#include "store.hpp"

#include <list>

#include "client/table_directory/directory.h"
#include "failure.hpp"
#include "text.hpp"

namespace dropin
{
namespace
{

struct OpenStores {
    Store *find(const std::string &url)
    {
        const auto found = std::find_if(all.begin(), all.end(), [&](const Store &store) { return store.url == url; });

        return found == all.end() ? nullptr : &*found;
    }

    std::mutex mutex;
    std::list<Store> all;
};

OpenStores &open_stores()
{
    static auto *const stores = new OpenStores;

    return *stores;
}

} // namespace

Store::Store(shore_t *open_handle, std::string absolute_url) : handle(open_handle), url(std::move(absolute_url))
{
}

Store &Store::named_by(const Json &pointer)
{
    OpenStores &stores = open_stores();
    const std::lock_guard lock(stores.mutex);
    const std::string url = decode_text(pointer["url"].text());
    shore_t *handle = nullptr;

    if (Store *open = stores.find(url))
        return *open;
    check(table_open_store(pointer.get(), &handle));
    return stores.all.emplace_back(handle, url);
}

Store &Store::for_new_tables()
{
    OpenStores &stores = open_stores();
    const std::lock_guard lock(stores.mutex);
    const char *given = getenv("SHORE_URL");
    shore_t *handle = nullptr;
    char *absolute = nullptr;

    if (!stores.all.empty() && (!given || !*given))
        return stores.all.front();
    if (Store *open = given ? stores.find(given) : nullptr)
        return *open;

    if (const shore_status status = shore_open(&handle, nullptr, nullptr); status != SHORE_OK)
        throw Failure(status, shore_error());
    std::unique_ptr<shore_t, decltype(&shore_close)> opened(handle, shore_close);
    check(table_absolute_url(nullptr, &absolute));
    const std::unique_ptr<char, decltype(&free)> url(absolute, free);

    Store *open = stores.find(absolute);
    return open ? *open : stores.all.emplace_back(opened.release(), absolute);
}

unsigned Store::losses()
{
    const std::lock_guard lock(mutex_);

    return losses_;
}

void Store::collect_losses(const char *options)
{
    const shore_status status = shore_flush(handle, options);

    if (status != SHORE_OK) {
        losses_++;
        last_status_ = status;
        last_loss_ = shore_error();
    }
}

void Store::flush(unsigned known_losses, bool durable)
{
    const std::lock_guard lock(mutex_);

    collect_losses(durable ? R"({"ack":"durable"})" : nullptr);
    if (losses_ != known_losses)
        throw Loss(last_status_, last_loss_);
}

void Store::drop_losses()
{
    const std::lock_guard lock(mutex_);

    collect_losses(nullptr);
}

bool Store::is_remote() const
{
    return url.rfind("tcp://", 0) == 0;
}

} // namespace dropin
