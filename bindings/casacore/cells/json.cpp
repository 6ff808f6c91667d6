// Owns one reference to a JSON value.
#include "json.hpp"

#include <memory>

#include "failure.hpp"

namespace dropin
{

Json Json::take(json_t *value)
{
    Json json;

    if (!value)
        throw std::bad_alloc();
    json.value_ = value;
    return json;
}

Json Json::share(json_t *value)
{
    return value ? take(json_incref(value)) : Json();
}

Json Json::parse(const std::string &text)
{
    json_error_t error;

    json_t *value = json_loadb(text.data(), text.size(), 0, &error);
    if (!value)
        throw Failure(SHORE_DAMAGED, std::string("cannot read JSON: ") + error.text);
    return take(value);
}

Json Json::object()
{
    return take(json_object());
}

Json Json::array()
{
    return take(json_array());
}

Json Json::of(json_int_t number)
{
    return take(json_integer(number));
}

Json Json::of(const std::string &text)
{
    return take(json_stringn(text.data(), text.size()));
}

json_t **Json::receive()
{
    *this = Json();
    return &value_;
}

bool Json::operator==(const Json &other) const
{
    return (!*this && !other) || json_equal(value_, other.value_);
}

bool Json::operator!=(const Json &other) const
{
    return !(*this == other);
}

Json Json::operator[](const std::string &key) const
{
    return share(json_object_get(value_, key.c_str()));
}

json_int_t Json::integer() const
{
    return json_integer_value(value_);
}

std::string Json::text() const
{
    return json_is_string(value_) ? std::string(json_string_value(value_), json_string_length(value_)) : "";
}

std::vector<Json> Json::items() const
{
    std::vector<Json> all;

    for (size_t i = 0; i < json_array_size(value_); i++)
        all.push_back(share(json_array_get(value_, i)));
    return all;
}

std::vector<std::pair<std::string, Json>> Json::members() const
{
    std::vector<std::pair<std::string, Json>> all;

    for (void *at = json_object_iter(value_); at; at = json_object_iter_next(value_, at))
        all.emplace_back(json_object_iter_key(at), share(json_object_iter_value(at)));
    return all;
}

std::string Json::dump() const
{
    const std::unique_ptr<char, decltype(&free)> dumped(json_dumps(value_, JSON_COMPACT), free);

    if (!dumped)
        throw std::bad_alloc();
    return dumped.get();
}

Json Json::with(const Json &others) const
{
    Json both = *this ? take(json_copy(value_)) : object();

    if (others && json_object_update(both.value_, others.value_) != 0)
        throw std::bad_alloc();
    return both;
}

Json &Json::set(const std::string &key, const Json &value)
{
    if (json_object_set(value_, key.c_str(), value.value_ ? value.value_ : json_null()) != 0)
        throw std::bad_alloc();
    return *this;
}

void Json::append(const Json &value)
{
    if (json_array_append(value_, value.value_) != 0)
        throw std::bad_alloc();
}

} // namespace dropin
